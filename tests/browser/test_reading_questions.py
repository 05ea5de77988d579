"""An ambiguous file is settled with one click."""

import datetime

from tests.data.test_reading_workbooks import type_into_excel, write_xlsx


def test_swapped_dates_and_row_names(visit):
    dates = [datetime.datetime(2022, 2, day) for day in (3, 7, 25)]
    visitor = visit()
    visitor.upload("dates.xlsx", write_xlsx({"admitted": type_into_excel(dates, "%d/%m/%Y")}))
    visitor.sees("Excel may have swapped day and month")
    visitor.main.get_by_text("repair", exact=True).click()
    visitor.sees("They were swapped back")

    visitor = visit()
    visitor.upload("r.csv", b"age,sbp\n1,50,120\n2,61,135\n3,72,128\n")
    visitor.sees("choose to read row names")
    visitor.main.get_by_text("Rows start with row names").click()
    visitor.sees("r.csv has 3 rows and 3 columns")

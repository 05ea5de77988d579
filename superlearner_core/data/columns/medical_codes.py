"""Cells that look like numbers and are not: diagnosis and procedure codes, and pairs such as 120/80."""

import re
from typing import Literal

import numpy as np

from superlearner_core.data.columns.cells import Cells
from superlearner_core.data.columns.identifiers import MAX_ROWS_PER_PATIENT
from superlearner_core.data.columns.spelling import name_words

_CODING_SYSTEM = re.compile(
    r"icd(o|cm|pcs|code|dx)?|cim|cie|cpt|hcpcs|opcs|ops|(ms|apr)?drg|snomed|loinc|ndc|atc|meddra"
    r"|zip(code)?|post(al|code)|plz"
)
_DIAGNOSIS = re.compile(
    r"(p|pr|adm)?dx(code)?|dgn|dgns|diag(code)?|(haupt|neben)?diagnos(is|es|e|en|tic|tico|i)|diagnóstico"
)
_CODE_WORDS = frozenset({"code", "codes", "cd", "kode", "codigo", "código", "codice"})
# Any other word beside "diagnosis" or "icd" may name a measurement: age_at_diagnosis, icd_shocks.
_QUALIFIER = re.compile(
    r"\d+|[a-z]|cm|pcs|gm|ct|primary|prim|secondary|sec|main|principal|principle|other|first|second|final"
    r"|admission|admitting|admit|adm|discharge|underlying|cause|of|death|procedure|proc|patient|morphology"
)
_ANY_CODE = re.compile(r"[A-Za-z]{0,3}\d[\dA-Za-z]*([./-][\dA-Za-z]+)*")
_ICD = re.compile(r"(\d{3}|[A-Za-z]\d{2,3})(\.\d{1,3})?")
_NUMBER_PAIR = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3})(?: ?mm ?Hg)?", re.IGNORECASE)
_MIN_MATCHING_SHARE = 0.8
_MAX_UNNAMED_LEVELS = 20
_SAMPLE_SIZE = 500


def _classify_name(name: str) -> Literal["system", "diagnosis", "code"] | None:
    """What `name` denotes: codes of a known system, a diagnosis in any form, or codes of anything."""
    words = name_words(name)
    rest = [word for word in words if not _QUALIFIER.fullmatch(word)]
    subjects = [word for word in rest if word not in _CODE_WORDS]
    has_code_word = len(subjects) < len(rest)
    systems = [word for word in subjects if _CODING_SYSTEM.fullmatch(word)]
    diagnoses = [word for word in subjects if _DIAGNOSIS.fullmatch(word)]
    if has_code_word and (rest[-1] in _CODE_WORDS or systems or diagnoses):
        return "system" if systems or diagnoses else "code"
    if not subjects or len(systems) + len(diagnoses) < len(subjects):
        return None
    return "system" if systems else "diagnosis"


def has_code_name(name: str) -> bool:
    """Whether `name` suggests codes, as "icd9", "diag_1" and "procedure code" do."""
    return _classify_name(name) is not None


def is_code_column(name: str, cells: Cells) -> bool:
    """Whether `cells` holds codes in which every character counts, so that 250.0 differs from 250.00."""
    if not cells.texts:
        return False
    step = 1 + len(cells.texts) // _SAMPLE_SIZE
    texts, counts = cells.texts[::step], cells.counts[::step]

    def matches_most(pattern: re.Pattern[str]) -> bool:
        matching = np.array([len(text) >= 3 and bool(pattern.fullmatch(text)) for text in texts])
        return bool(counts[matching].sum() >= _MIN_MATCHING_SHARE * counts.sum())

    name_kind = _classify_name(name)
    repeats = 2 * len(cells.texts) <= cells.counts.sum()
    # A "study code" with only a few rows for each value may be a patient ID.
    is_category = name_kind == "code" and MAX_ROWS_PER_PATIENT * len(cells.texts) < cells.counts.sum()
    if (name_kind == "system" or (name_kind == "diagnosis" and repeats) or is_category) and matches_most(
        _ANY_CODE
    ):
        return True
    padded = [text for text in texts if re.match(r"0\d\d", text)]
    has_few_levels = len(texts) < _MAX_UNNAMED_LEVELS or name_kind == "code"
    if repeats and padded and has_few_levels and all(map(str.isdigit, texts)):
        return True
    if not matches_most(_ICD):
        return False
    # ICD-9 has numeric codes beside V and E codes. A fixed-width measurement has one count of decimals.
    initials = {text[0].upper() for text in texts if _ICD.fullmatch(text)}
    has_supplementary_codes = bool(initials & {"V", "E"}) and any(map(str.isdigit, initials))
    decimal_counts = {len(text.partition(".")[2]) for text in texts}
    return name_kind == "diagnosis" or has_supplementary_codes or (bool(padded) and len(decimal_counts) > 1)


def is_number_pair_column(cells: Cells) -> bool:
    """Whether most cells hold two measurements, as 120/80 does. 20/40 is one, since its 20 never varies."""
    step = 1 + len(cells.texts) // _SAMPLE_SIZE
    texts = cells.texts[::step]
    pairs = [(int(match[1]), int(match[2])) for text in texts if (match := _NUMBER_PAIR.fullmatch(text))]
    # A month and year, or a serial number and year, does not put the larger number first throughout.
    descending = [(first, second) for first, second in pairs if first > second]
    varies = all(len(set(numbers)) > 2 for numbers in zip(*descending, strict=True))
    return bool(descending) and varies and len(descending) >= _MIN_MATCHING_SHARE * len(texts)

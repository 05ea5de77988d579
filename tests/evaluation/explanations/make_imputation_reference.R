# Writes mice.json: what R's mice makes of simulated.csv with the values deleted that test_imputation.py deletes.
# Run in this directory: Rscript make_imputation_reference.R
d <- read.csv("simulated.csv", stringsAsFactors = TRUE)
d$smoking <- factor(d$smoking, c("never", "current", "former"))
index <- seq_len(nrow(d)) - 1
d$age[index %% 3 == 0 & d$event == 1 | index %% 7 == 0] <- NA
d$sex[index %% 5 == 1] <- NA
d$smoking[index %% 4 == 2] <- NA

predictors <- c("age", "marker", "sex", "smoking")
pool_model <- function(outcome, family) {
  imputed <- mice::mice(
    d[c(predictors, outcome)], m = 200, method = c("norm", "", "logreg", "polyreg", ""), seed = 1, printFlag = FALSE
  )
  fits <- lapply(mice::complete(imputed, "all"), function(one) glm(reformulate(predictors, outcome), family, one))
  unname(as.matrix(summary(mice::pool(fits))[-1, c("estimate", "std.error")]))
}
rubin <- mice::pool.scalar(c(0.4, 0.9, 0.6, 0.2), c(0.05, 0.07, 0.04, 0.06), n = 30, k = 4)

jsonlite::write_json(
  list(
    event = pool_model("event", binomial),
    pressure = pool_model("pressure", gaussian),
    rubin = c(rubin$qbar, sqrt(rubin$t), rubin$df)
  ),
  "mice.json",
  digits = 9
)

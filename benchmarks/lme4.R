# Print the median seconds of lme4's REML fit to a table of gaps: Rscript lme4.R FILE FORMULA
suppressMessages(library(lme4))
arguments <- commandArgs(trailingOnly = TRUE)
gaps <- read.csv(arguments[1], stringsAsFactors = TRUE)
fit <- function() system.time(suppressMessages(lmer(as.formula(arguments[2]), gaps)))[["elapsed"]]
invisible(fit())
cat(median(replicate(5, fit())))

# Print lme4's prediction for each row of each fold, from the other folds: Rscript lme4_predict.R FILE
suppressMessages(library(lme4))
gaps <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
predicted <- numeric(nrow(gaps))
for (fold in unique(gaps$fold)) {
  held <- gaps$fold == fold
  fit <- suppressMessages(lmer(gap ~ 1 + (1 | workload) + (1 | hardware), gaps[!held, ]))
  predicted[held] <- predict(fit, gaps[held, ], allow.new.levels = TRUE)
}
cat(predicted)

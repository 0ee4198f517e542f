# Each ingredient's effect on range-normalised returns, averaged over the other's levels.
library(lme4)
paths <- commandArgs(TRUE)
runs <- read.csv(paths[1])
means <- tapply(runs$score, list(runs$workload, runs$method), mean)
low <- apply(means, 1, min)[runs$workload]
runs$y <- (runs$score - low) / (apply(means, 1, max)[runs$workload] - low)
centred <- function(column, reference) {
  levels <- setdiff(unique(column), reference)
  sapply(levels, function(level) (column == level) - 1 / (length(levels) + 1))
}
agents <- centred(runs$agent, "DQN")
encoders <- centred(runs$encoder, "CNN")
fit <- lmer(
  y ~ agents * encoders + (1 + agents + encoders | workload) + (1 | workload:method), runs,
  control = lmerControl(calc.derivs = FALSE)
)
found <- coef(summary(fit))[2:6, 1:2]
dimnames(found) <- list(c(colnames(agents), colnames(encoders)), c("lme4", "lme4 se"))
write.csv(found, paths[2])

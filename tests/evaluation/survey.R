# Simulates respondents and writes survey_simulated.csv and survey.json:  Rscript tests/evaluation/survey.R tests/evaluation
suppressMessages({library(survey); library(lavaan)})
folder <- commandArgs(TRUE)[1]
set.seed(1)
clinic <- rep(1:60, sample(4:22, 60, replace = TRUE))
n <- length(clinic)
level <- 0.6 * rnorm(60)[clinic] + 0.8 * rnorm(n)
data <- data.frame(clinic = paste0("c", clinic), w = round(exp(-0.4 * level + 0.4 * rnorm(n)), 2),
                   region = ifelse(clinic %% 3 == 0, "north", "south"), sex = sample(c("f", "m"), n, TRUE, c(0.6, 0.4)))
items <- paste0("Q", 1:6)
for (item in items) data[[item]] <- findInterval(level + 0.3 * rnorm(60)[clinic] + 0.8 * rnorm(n), c(-0.4, 0.5, 1.3))
data$dx <- as.integer(2 * level - 1 + 0.5 * (data$sex == "m") > rlogis(n))
data$rating <- round(7 + 4 * level + 2 * rnorm(n), 1)
write.csv(data, file.path(folder, "survey_simulated.csv"), row.names = FALSE, quote = FALSE)

data <- within(data, {
  total <- Q1 + Q2 + Q3 + Q4 + Q5 + Q6; part <- Q1 + Q2 + Q3
  called <- as.integer(total >= 8); right <- as.integer(called == dx); other <- as.integer((total >= 11) == dx)
  logit <- -2.5 + 0.25 * total; p <- plogis(logit); squared <- (p - dx)^2
  true_band <- findInterval(total, c(5, 11)); band <- findInterval(part, c(3, 6)); error <- total - rating
  male <- as.integer(sex == "m")
})

measure <- function(design) {
  share <- function(formula, among = design) {
    found <- svyciprop(formula, among, method = "wilson", df = degf(among))
    c(coef(found), confint(found))
  }
  around <- function(value, se, df = degf(design)) as.numeric(value) + c(0, -1, 1) * qt(0.975, df) * as.numeric(se)
  average <- function(formula) { found <- svymean(formula, design); around(coef(found), SE(found)) }
  contrast <- function(formula, expression) {
    found <- svycontrast(svymean(formula, design), expression)
    c(coef(found), SE(found))
  }
  gap <- function(formula, among = design) {
    model <- svyglm(formula, among)
    around(coef(model)[2], SE(model)[2], degf(among))
  }
  term <- function(formula, place) {
    model <- svyglm(formula, design, family = quasibinomial, control = list(epsilon = 1e-12))
    c(coef(model)[place], confint(model)[place, ])
  }
  # survey has no AUC or weighted kappa, so their errors come from its jackknife.
  replicates <- as.svrepdesign(design, type = "JK1")
  jackknife <- function(statistic) { found <- withReplicates(replicates, statistic); c(coef(found), SE(found)) }
  area <- function(w, d) {
    cases <- tapply(w * d$dx, d$total, sum); controls <- tapply(w * (1 - d$dx), d$total, sum)
    sum(cases * (cumsum(controls) - controls / 2)) / sum(cases) / sum(controls)
  }
  quadratic <- function(w, d) {
    cells <- xtabs(w ~ d$true_band + d$band) / sum(w); miss <- outer(0:2, 0:2, "-")^2
    1 - sum(miss * cells) / sum(miss * outer(rowSums(cells), colSums(cells)))
  }
  kappa <- svykappa(~ a + b, update(design, a = factor(true_band), b = factor(band)))
  design <- update(design, xy = total * rating, xx = total^2, yy = rating^2, own = Q1^2 + Q2^2 + Q3^2 + Q4^2 + Q5^2 + Q6^2)
  r <- contrast(~ total + rating + xy + xx + yy, quote((xy - total * rating) / sqrt((xx - total^2) * (yy - rating^2))))
  alpha <- contrast(~ Q1 + Q2 + Q3 + Q4 + Q5 + Q6 + own + xx + total,
                    quote(6 / 5 * (1 - (own - Q1^2 - Q2^2 - Q3^2 - Q4^2 - Q5^2 - Q6^2) / (xx - total^2))))
  list(
    df = degf(design), accuracy = share(~right), sensitivity = share(~called, subset(design, dx == 1)),
    npv = share(~ I(1 - dx), subset(design, called == 0)), male_accuracy = share(~right, subset(design, male == 1)),
    accuracy_gap = gap(right ~ male), sensitivity_gap = gap(called ~ male, subset(design, dx == 1)),
    paired_t = svyttest(I(right - other) ~ 0, design)$statistic, kappa = around(coef(kappa), SE(kappa)),
    quadratic_kappa = jackknife(quadratic), auc = jackknife(area), brier = average(~squared),
    slope = term(dx ~ logit, 2), intercept = term(dx ~ offset(logit), 1),
    net_benefit = coef(svymean(~ I((p >= 0.3) * (dx - (1 - dx) * 0.3 / 0.7)), design)),
    mae = average(~ abs(error)), bias = average(~error), r = tanh(around(atanh(r[1]), r[2] / (1 - r[1]^2))),
    item_mean = average(~Q1), item_sd = sqrt(coef(svyvar(~Q1, design))), endorsed = share(~ I(Q1 > 0)),
    item_t = svyttest(Q1 ~ sex, design)$statistic, alpha = around(alpha[1], alpha[2]),
    cronbach = svycralpha(reformulate(items), design), total = average(~total), factors = factors(design),
    scaling_by_sex = scaling_by_sex(design)
  )
}

# lavaan is given survey's moments and their covariance, as the lavaan.survey package gives them.
factors <- function(design) {
  moments <- function(part) {
    means <- coef(svymean(reformulate(items), part))
    centred <- sweep(as.matrix(part$variables[items]), 2, means)
    pairs <- which(lower.tri(diag(6), diag = TRUE), arr.ind = TRUE)
    found <- svymean(cbind(centred, centred[, pairs[, 1]] * centred[, pairs[, 2]]), part)
    covariances <- lav_matrix_vech_reverse(coef(found)[-(1:6)])
    dimnames(covariances) <- list(items, items)
    list(means = means, covariances = covariances, n = nrow(centred), gamma = unname(nrow(centred) * vcov(found)))
  }
  fit <- function(groups, equal = "") {
    each <- function(name) lapply(groups, `[[`, name)
    model <- cfa(paste("f =~", paste(items, collapse = " + ")), sample.cov = each("covariances"), sample.mean = each("means"),
                 sample.nobs = unlist(each("n")), NACOV = each("gamma"), sample.cov.rescale = FALSE, estimator = "MLM",
                 meanstructure = TRUE, group.equal = equal)
    as.numeric(fitMeasures(model, c("chisq.scaled", "cfi.scaled", "rmsea.scaled")))
  }
  regions <- list(moments(subset(design, region == "north")), moments(subset(design, region == "south")))
  list(single = fit(list(moments(design))), scalar = fit(regions, c("loadings", "intercepts")))
}

# Each clinic has both sexes. lavaan takes groups as independent, so its matrices meet survey's joint covariance here.
scaling_by_sex <- function(design) {
  pairs <- which(lower.tri(diag(6), diag = TRUE), arr.ind = TRUE)
  means <- as.matrix(svyby(reformulate(items), ~sex, design, svymean)[items])
  centred <- as.matrix(design$variables[items]) - means[design$variables$sex, ]
  terms <- paste0("m", 1:27)
  design$variables[terms] <- cbind(centred, centred[, pairs[, 1]] * centred[, pairs[, 2]])
  found <- svyby(reformulate(terms), ~sex, design, svymean, covmat = TRUE)
  by_group <- c(seq(1, 54, 2), seq(2, 54, 2))
  sizes <- as.numeric(table(design$variables$sex))
  covariances <- lapply(1:2, function(at) {
    matrix(lav_matrix_vech_reverse(unlist(found[at, terms[-(1:6)]])), 6, dimnames = list(items, items))
  })
  model <- cfa(paste("f =~", paste(items, collapse = " + ")), sample.cov = covariances, sample.nobs = sizes,
               sample.mean = list(means[1, ], means[2, ]), sample.cov.rescale = FALSE, meanstructure = TRUE,
               group.equal = c("loadings", "intercepts"))
  weights <- lav_matrix_bdiag(Map(`*`, lavInspect(model, "wls.v"), sizes))
  delta <- do.call(rbind, lavInspect(model, "delta"))
  slopes <- weights %*% t(rowsum(t(delta), names(coef(model))))  # Parameters held equal share a name.
  residual <- weights - slopes %*% solve(t(slopes) %*% solve(weights, slopes)) %*% t(slopes)
  sum(diag(residual %*% vcov(found)[by_group, by_group])) / fitMeasures(model, "df")
}

plain <- function(value) if (is.list(value)) lapply(value, plain) else as.numeric(value)
result <- lapply(list(
  weight = svydesign(~1, weights = ~w, data = data),
  cluster = svydesign(~clinic, weights = rep(1, n), data = data),
  both = svydesign(~clinic, weights = ~w, data = data)
), function(design) plain(measure(design)))
result$made_with <- sprintf("survey %s, lavaan %s", packageVersion("survey"), packageVersion("lavaan"))
jsonlite::write_json(result, file.path(folder, "survey.json"), auto_unbox = TRUE, digits = 10, pretty = TRUE)

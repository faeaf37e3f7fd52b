# pyrelr's own R reference for the two-level model of Aitken and Lucy (2004).
#
# It has the names and arguments of Lucy's mvra.R, but none of its code: each function is the
# formula, written plainly. With g_n the density of the mean of n replicates from a random source,
#
#   LR = N(y1 - y2; 0, U/n1 + U/n2) g_{n1+n2}(y*) / (g_n1(y1) g_n2(y2))
#
# where y* is the mean of all n1 + n2 replicates.

calculate.UC <- function(population, variables, item.indicator) {
  x <- as.matrix(population[, variables, drop = FALSE])
  labels <- population[, item.indicator]
  item <- match(labels, unique(labels))
  m <- max(item)
  n <- nrow(x) / m
  if (any(tabulate(item) != n)) stop("the items have unequal numbers of rows")
  means <- rowsum(x, item) / n
  U <- crossprod(x - means[item, , drop = FALSE]) / (m * (n - 1))
  list(U = U, C = cov(means) - U / n, group.means = means, all.means = colMeans(x))
}

y1.y2.means <- function(control.data, control.variables, recovered.data, recovered.variables) {
  list(
    recovered.mean = colMeans(recovered.data[, recovered.variables, drop = FALSE]),
    control.mean = colMeans(control.data[, control.variables, drop = FALSE]),
    Nc = nrow(control.data),
    Nr = nrow(recovered.data)
  )
}

calculate.h.opt <- function(n.groups, n.variables) {
  (4 / ((2 * n.variables + 1) * n.groups))^(1 / (n.variables + 4))
}

minu <- function(x, y) {
  y - x
}

MVRA.density <- function(control.mean, recovered.mean, Nc, Nr, variables, U, C, group.means, h.opt) {
  require.definite(U, C)
  ln.g <- function(y, n) {
    kernels <- ln.gaussian(t(group.means) - y, h.opt^2 * C + U / n)
    max(kernels) + log(mean(exp(kernels - max(kernels))))
  }
  pooled <- (Nc * control.mean + Nr * recovered.mean) / (Nc + Nr)
  same <- ln.gaussian(control.mean - recovered.mean, U / Nc + U / Nr) + ln.g(pooled, Nc + Nr)
  exp(same - ln.g(control.mean, Nc) - ln.g(recovered.mean, Nr))
}

# Sees only the difference of the means, so it ignores how rare the samples are.
MVRA.normal <- function(U, C, recovered.minus.suspect, N.recovered, N.suspect) {
  require.definite(U, C)
  D <- U / N.recovered + U / N.suspect
  exp(ln.gaussian(recovered.minus.suspect, D) - ln.gaussian(recovered.minus.suspect, D + 2 * C))
}

# ln N(d; 0, S) for each column of d, less the term in pi, which cancels in every LR.
ln.gaussian <- function(d, S) {
  root <- chol(S)
  -colSums(backsolve(root, as.matrix(d), transpose = TRUE)^2) / 2 - sum(log(diag(root)))
}

# chol() stops at a negative eigenvalue. solve() stops at one that is zero but for rounding.
require.definite <- function(...) {
  for (S in list(...)) {
    chol(S)
    solve(cov2cor(S))
  }
}

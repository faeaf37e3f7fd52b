# pyrelr's own R reference for the tables of Bishop's Likelihood_3var.R.
#
# It takes the same data and leaves the same names, but has none of that script's code. Beside the
# script's "-LL" it gives the Wishart deviance.

mydata <- attitude[1:3]
myn <- nrow(mydata)
mycoro <- cor(mydata)

# In tenths the determinant is a whole number, so the singular triplets are exactly zero.
tenths <- expand.grid(r23 = 0:9, r13 = 0:9, r12 = 0:9)
volume <- with(tenths, 1000 - 10 * (r12^2 + r13^2 + r23^2) + 2 * r12 * r13 * r23) / 1000
possible <- volume > 0

score <- deviance <- rep(NaN, nrow(tenths))
for (i in which(possible)) {
  R <- diag(3)
  R[lower.tri(R)] <- R[upper.tri(R)] <- rev(unlist(tenths[i, ])) / 10
  score[i] <- (myn - 1) * log(det(mycoro)) - log(volume[i]) + sum(R * solve(mycoro)) - 9
  deviance[i] <- (myn - 1) * (log(volume[i] / det(mycoro)) + sum(mycoro * solve(R)) - 3)
}

mytable <- cbind(seq_along(score) - 1, score)
mytable2 <- mytable[possible, ]
mymin <- mytable[which.min(score), ]

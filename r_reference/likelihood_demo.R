# pyrelr's own R reference for the table of Bishop's Likelihood_demo.R.
#
# It reads the same file and leaves the same names, but has none of that script's code. With s the
# observed and r the supposed correlation, the 2 x 2 matrix algebra reduces to one line. Beside
# the script's "-LL" it gives the Wishart deviance.

mydata <- read.table("myfile")
stopifnot(ncol(mydata) == 2)
myn <- nrow(mydata)
mycoro <- cor(mydata)

s <- mycoro[1, 2]
r <- 0:9 / 10
myresult <- cbind(r, (myn - 1) * log(1 - s^2) - log(1 - r^2) + 2 * (1 - r * s) / (1 - s^2) - 4)
deviance <- (myn - 1) * (log((1 - r^2) / (1 - s^2)) + 2 * (1 - r * s) / (1 - r^2) - 2)

"""How far pyrelr may be from R, and why. No other file sets a tolerance against R.

Both sides use 64-bit floats, whose rounding is 1.1e-16, but they add and factorise in different
orders. A wrong formula or constant moves a result by far more than any figure here.
"""

# Matrices, vectors and single numbers, relative to the size of what is compared (for a
# covariance, to the two variables' own standard deviations, so that units do not matter).
# Sums of up to 1e5 terms gather 1e-13 at most, and centring data whose mean is 1,000 times its
# spread costs three more digits.
RELATIVE = 1e-10

# Natural logarithms of likelihood ratios, absolute: the LRs agree to 9 digits. ln LR is a
# difference of quadratic forms, which reach 700 before R's exp() underflows. Their relative error
# is the rounding times the condition number of U or C, so this allows a condition number of 1e4
# for the most extreme LR that R can give.
LN_LR = 1e-9

# A double below 2.2e-308 has fewer than 16 digits, and one below 5e-324 is 0. Down to here it
# keeps 12, so that a sum of 1,000 such terms is still good to LN_LR. A smaller factor in one of
# R's products is what the harness accepts as evidence of underflow.
SMALLEST_TRUSTED = 5e-312

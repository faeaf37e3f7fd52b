# Runs old R scripts as they are, in today's R. Usable without Python:
#
#   source("loader.R")
#   mvra <- load_script("mvra.R")
#   mvra$calculate.h.opt(4, 2)

# R once read return(a, b) as return(list(a = a, b = b)); now it is an error. This is the only
# change made to a script. Rebinding `return` instead would break every early return.
rewrite_returns <- function(code) {
  for (i in seq_along(code)) {
    if (is.call(code[[i]])) code[[i]] <- rewrite_returns(code[[i]])
  }
  if (!is.call(code) || !identical(code[[1]], quote(return)) || length(code) <= 2) {
    return(code)
  }
  values <- as.list(code)[-1]
  labels <- if (is.null(names(values))) character(length(values)) else names(values)
  bare <- labels == "" & vapply(values, is.name, logical(1))
  labels[bare] <- vapply(values[bare], as.character, character(1))
  call("return", as.call(c(quote(list), stats::setNames(values, labels))))
}

read_script <- function(path) {
  # Windows editors leave a byte order mark, or comments that are not UTF-8.
  lines <- iconv(readLines(path, warn = FALSE), "UTF-8", "UTF-8", sub = "byte")
  rewrite_returns(parse(text = sub("^\ufeff", "", lines), keep.source = FALSE))
}

# The names that the code assigns to, at any depth. Nothing is run.
assigned_names <- function(code) {
  found <- character()
  if (is.call(code) && is.name(code[[1]]) && as.character(code[[1]]) %in% c("<-", "=", "<<-")) {
    if (!is.call(code[[2]])) found <- as.character(code[[2]])
  }
  for (i in seq_along(code)) {
    if (is.call(code[[i]])) found <- union(found, assigned_names(code[[i]]))
  }
  found
}

# Runs a script in `folder`, with plots sent nowhere, and returns the environment that it filled.
# `values` are visible to the script, and hide data sets of the same name.
load_script <- function(path, folder = getwd(), values = list()) {
  code <- read_script(path)
  # In an embedded R, quit() would end the check itself, with a status that means success.
  refuse <- function(...) stop("the script calls quit()", call. = FALSE)
  outer <- list2env(c(values, list(quit = refuse, q = refuse)), parent = globalenv())
  script <- new.env(parent = outer)

  previous <- setwd(folder)
  on.exit(setwd(previous))
  grDevices::pdf(NULL)
  device <- grDevices::dev.cur()
  on.exit(if (device %in% grDevices::dev.list()) grDevices::dev.off(device), add = TRUE)
  eval(code, script)
  script
}

# A function that returns what `f` returns, and beside it the numbers among f's local variables.
with_locals <- function(f) {
  seen <- new.env()
  body(f) <- bquote({
    assign("frame", environment(), envir = .(seen))
    .(body(f))
  })
  function(arguments, wanted) {
    value <- do.call(f, arguments)
    locals <- mget(as.character(wanted), seen$frame, ifnotfound = list(NULL))
    list(value = value, locals = Filter(is.numeric, locals))
  }
}

# Calls `f` with R's output and warnings silenced, and returns its value or its error message.
quietly <- function(f, arguments) {
  nowhere <- file(nullfile(), "w")
  sink(nowhere)
  previous <- options(try.outFile = nowhere)
  on.exit({
    options(previous)
    sink()
    close(nowhere)
  })
  tryCatch(
    list(value = suppressMessages(suppressWarnings(do.call(f, arguments, quote = TRUE)))),
    error = function(error) list(error = conditionMessage(error))
  )
}

evaluate <- function(text, values) {
  eval(parse(text = text, keep.source = FALSE), list2env(values, parent = globalenv()))
}

# Does the jobs in jobs.txt, with each exported file in an environment of its own.

jobs <- read.table("jobs.txt", col.names = c("index", "file", "name", "call", "arguments", "entries", "first", "end"))
files <- list()

load_file <- function(file) {
    if (is.null(files[[file]])) {
        own <- new.env(parent = baseenv())
        sys.source(paste0(file, ".R"), own)
        files[[file]] <<- own
    }
    files[[file]]
}

# Row-major order.
flat <- function(values) as.vector(aperm(as.array(values)))

run <- function(job) {
    path <- paste0(job$index, ".in")
    points <- matrix(readBin(path, "double", file.size(path) / 8), ncol = job$arguments, byrow = TRUE)

    # R has a `gamma` of its own, so the exported one has another name.
    name <- if (job$name == "gamma") "connection_gamma" else job$name
    exported <- get(name, load_file(job$file), inherits = FALSE)

    values <- if (job$call == "arrays") {
        flat(do.call(exported, lapply(seq_len(job$arguments), function(column) points[, column])))
    } else {
        as.vector(apply(points, 1, function(point) flat(do.call(exported, as.list(point)))))
    }
    writeBin(as.double(values), paste0(job$index, ".out"))
}

for (row in seq_len(nrow(jobs))) {
    job <- jobs[row, ]
    complain <- function(condition) writeLines(as.character(condition), paste0(job$index, ".err"))
    go_on <- function(warning) {
        complain(warning)
        invokeRestart("muffleWarning")
    }
    tryCatch(withCallingHandlers(run(job), warning = go_on), error = complain)
}

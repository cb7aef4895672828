# The entries at each point, from the first form that accepts it. The points are along the
# first dimension, which is dropped if there is only one.
divgeo_evaluate <- function(arguments, columns = list(), conditions = NULL, support = NULL,
                            forms = list(), extended = list(), layout = 1) {
    if (length(unique(lengths(columns))) > 1) stop("the columns differ in length")
    count <- if (all(lengths(arguments) > 0)) max(lengths(arguments), 1) else 0
    arguments <- lapply(arguments, function(x) rep_len(as.double(x), count))
    columns <- lapply(columns, as.double)

    values <- matrix(NaN, count, max(layout))
    left <- seq_len(count)
    at_points_left <- function(f) {
        spread <- function(column) matrix(column, length(left), length(column), byrow = TRUE)
        inputs <- c(lapply(arguments, `[`, left), lapply(columns, spread))
        suppressWarnings(do.call(f, inputs))
    }

    if (!is.null(conditions)) {
        left <- left[rep_len(divgeo_holds(at_points_left(conditions)), length(left))]
    }
    if (!is.null(support)) {
        inside <- rep_len(divgeo_holds(at_points_left(support)), length(left))
        values[left[!inside], ] <- -Inf
        left <- left[inside]
    }
    for (form in forms) {
        if (length(left) == 0) break
        result <- at_points_left(form)
        accepted <- rep_len(divgeo_holds(result$accepted), length(left))
        for (entry in seq_along(result$entries)) {
            own <- rep_len(result$entries[[entry]], length(left))
            values[left[accepted], entry] <- own[accepted]
        }
        left <- left[!accepted]
    }
    for (point in left) {
        for (form in extended) {
            inputs <- c(lapply(arguments, `[`, point), columns)
            entries <- suppressWarnings(do.call(form, inputs))
            if (is.null(entries)) next
            values[point, ] <- entries
            break
        }
    }

    values <- as.vector(values[, as.vector(layout)])
    if (is.null(dim(layout))) values else array(values, c(if (count != 1) count, dim(layout)))
}

# A matrix with the points down it, and 0, 1, 2, ... across, for as many of `count` nodes as are
# worth taking at once.
divgeo_lanes <- function(count, ...) {
    points <- max(lengths(list(...)), 1)
    width <- min(count, 2^max(14 - ceiling(log2(points)), 0))
    matrix(seq_len(width) - 1, points, width, byrow = TRUE)
}

divgeo_lane_indices <- function(turn, lanes) turn * ncol(lanes) + as.vector(lanes)

divgeo_last_turn <- function(count, lanes) ceiling(max(count) / ncol(lanes)) - 1

divgeo_added_lanes <- function(record, lanes) {
    lapply(record, function(field) rowSums(array(field, dim(lanes))))
}

divgeo_greatest_lanes <- function(record, lanes) {
    lapply(record, function(field) {
        field <- array(field, dim(lanes))
        field[cbind(seq_len(nrow(lanes)), max.col(field, "first"))]
    })
}

# Unlike ifelse, it recycles the test too, and computes only an arm that is needed.
divgeo_where <- function(test, yes, no) {
    test <- divgeo_holds(test)
    if (all(test)) return(yes)
    if (!any(test)) return(no)
    count <- max(length(test), length(yes), length(no))
    test <- rep_len(test, count)
    value <- rep_len(no, count)
    value[test] <- rep_len(yes, count)[test]
    value
}

# A comparison with NaN is false.
divgeo_holds <- function(test) !is.na(test) & test

# Each column is a matrix, with the points down it and the rows of the design across.
divgeo_sum_over_rows <- function(term, column) rowSums(array(term, dim(column)))

divgeo_exp2 <- function(x) 2^x

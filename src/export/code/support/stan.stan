// At a tie the gradient is the mean of the two, which suits that of abs at 0.
real divgeo_min(real x, real y) {
    return x < y ? x : (x == y && !is_inf(x) ? 0.5 * x + 0.5 * y : y);
}

// At a tie the gradient is the mean of the two, which suits that of abs at 0.
real divgeo_max(real x, real y) {
    return x > y ? x : (x == y && !is_inf(x) ? 0.5 * x + 0.5 * y : y);
}

// Stan's own rejects the draw outside its domain.
real divgeo_log1p(real x) {
    return x >= -1.0 ? log1p(x) : not_a_number();
}

// Stan's own rejects the draw outside its domain.
real divgeo_acosh(real x) {
    return x >= 1.0 ? acosh(x) : not_a_number();
}

// Stan's own rejects the draw outside its domain.
real divgeo_atanh(real x) {
    return abs(x) <= 1.0 ? atanh(x) : not_a_number();
}

// At a tie the gradient is the mean of the two, which suits that of abs at 0.
real divgeo_min(real x, real y) {
    return x < y ? x : (x == y && !is_inf(x) ? 0.5 * x + 0.5 * y : y);
}

// At a tie the gradient is the mean of the two, which suits that of abs at 0.
real divgeo_max(real x, real y) {
    return x > y ? x : (x == y && !is_inf(x) ? 0.5 * x + 0.5 * y : y);
}

// An infinite slope would spoil the whole gradient, even if this value were then dropped.
real divgeo_exp(real x) {
    return x > 709.78 ? positive_infinity() : exp(x);
}

// Its slope is never infinite.
real divgeo_expm1(real x) {
    return x > 709.78 ? positive_infinity() : expm1(x);
}

// Its slope is never infinite.
real divgeo_sinh(real x) {
    return abs(x) > 710.47 ? (x > 0.0 ? positive_infinity() : negative_infinity()) : sinh(x);
}

// Its slope is never infinite.
real divgeo_cosh(real x) {
    return abs(x) > 710.47 ? positive_infinity() : cosh(x);
}

// Its slope is never infinite or NaN.
real divgeo_sqrt(real x) {
    return x > 0.0 ? sqrt(x) : (x == 0.0 ? 0.0 : not_a_number());
}

// Its slope is never infinite or NaN.
real divgeo_log(real x) {
    return x > 0.0 ? log(x) : (x == 0.0 ? negative_infinity() : not_a_number());
}

// Stan's own rejects the draw outside its domain.
real divgeo_log1p(real x) {
    return x > -1.0 ? log1p(x) : (x == -1.0 ? negative_infinity() : not_a_number());
}

// Stan's own rejects the draw outside its domain.
real divgeo_acosh(real x) {
    return x >= 1.0 ? acosh(x) : not_a_number();
}

// Stan's own rejects the draw outside its domain.
real divgeo_atanh(real x) {
    return abs(x) <= 1.0 ? atanh(x) : not_a_number();
}

// Zeros, whose gradient in x is the central difference of the values a step above and below it.
vector divgeo_tangent(real x, vector above, vector below) {
    real size = sum(abs(above)) + sum(abs(below));
    if (!(size < 1e290) || (x != 0.0 && !(abs(x) > 1e-280 && abs(x) < 1e280))) {
        return rep_vector(0.0, rows(above));
    }
    vector[rows(above)] slope = (above - below) / (2.0 * divgeo_step(x));
    if (is_inf(sum(abs(slope)))) return rep_vector(0.0, rows(above));
    return (x - divgeo_frozen(x)) * slope;
}

// A power of 2 near a millionth of x.
real divgeo_step(real x) {
    return exp2((x == 0.0 ? 0.0 : floor(log2(abs(x)))) - 20.0);
}

// The value of x, without its gradient.
real divgeo_frozen(real x) {
    real unit = divgeo_step(x) * exp2(-34.0);
    return floor(x / unit) * unit;
}

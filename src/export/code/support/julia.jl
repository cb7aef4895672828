# In double precision at least.
divgeo_widened(x::Real) = first(promote(x, 0.0))
divgeo_widened(column::AbstractVector) = Base.vec([divgeo_widened(x) for x in column])

# An array from its entries, which have the last index fastest.
function divgeo_array(shape, entries...)
    return permutedims(reshape([entries...], shape), length(shape):-1:1)
end

divgeo_pow(x, y) = x >= 0 || isinteger(y) ? x^y : oftype(x * y, NaN)

divgeo_sqrt(x) = x >= 0 ? sqrt(x) : oftype(x, NaN)

divgeo_log(x) = x >= 0 ? log(x) : oftype(x, NaN)

divgeo_log2(x) = x >= 0 ? log2(x) : oftype(x, NaN)

divgeo_log1p(x) = x >= -1 ? log1p(x) : oftype(x, NaN)

divgeo_sin(x) = isfinite(x) ? sin(x) : oftype(x, NaN)

divgeo_cos(x) = isfinite(x) ? cos(x) : oftype(x, NaN)

divgeo_tan(x) = isfinite(x) ? tan(x) : oftype(x, NaN)

divgeo_asin(x) = abs(x) <= 1 ? asin(x) : oftype(x, NaN)

divgeo_acos(x) = abs(x) <= 1 ? acos(x) : oftype(x, NaN)

divgeo_acosh(x) = x >= 1 ? acosh(x) : oftype(x, NaN)

divgeo_atanh(x) = abs(x) <= 1 ? atanh(x) : oftype(x, NaN)

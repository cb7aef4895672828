static inline void divgeo_fill(double *out, size_t count, double value) {
    for (size_t place = 0; place < count; place++) {
        out[place] = value;
    }
}

static inline double divgeo_min(double x, double y) {
    return x < y ? x : y;
}

static inline double divgeo_max(double x, double y) {
    return x > y ? x : y;
}

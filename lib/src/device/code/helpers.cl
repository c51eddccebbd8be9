// The entries that are the same for every formula. Records are `record` numbers apart, and blocks
// are column-major, `stride` apart. In the two that loop, a line of groups has BAND columns or
// features.

// Copies one record for each group, and gives it its shift if there are any.
ENTRY gather(IN(real) all, int record, IN(int) places, IN(real) shifts, int shift_at,
             OUT(real) chosen) {
    for (int f = ITEM; f < record; f += ITEMS) {
        chosen[(offset)ACROSS * record + f] =
            f == shift_at ? shifts[ACROSS] : all[(offset)places[ACROSS] * record + f];
    }
}

// Adds the segments' sums in their order, so that every run gives the same bits.
ENTRY add_segments(IN(double) parts, int segments, int pitch, int count, int adds,
                   OUT(double) totals, int first) {
    if (POSITION < count) {
        double sum = adds ? totals[first + POSITION] : 0;
        for (int s = 0; s < segments; ++s) sum += parts[(offset)s * pitch + POSITION];
        totals[first + POSITION] = sum;
    }
}

// Writes one plane of the tables with a quantity that no matrix product gives.
ENTRY tabulate(IN(real) x, int rows, IN(real) z, int columns, int stride, int record, int first,
               int width, int kind, int plane, OUT(real) tables) {
    if (POSITION >= rows) return;
    real sums[BAND];
    UNROLL for (int j = 0; j < BAND; ++j) sums[j] = 0;
    for (int f = first; f < first + width; ++f) {
        const real own = x[(offset)POSITION * record + f];
        UNROLL for (int j = 0; j < BAND; ++j) {
            const offset column = min(DOWN * BAND + j, columns - 1);
            sums[j] += pair_term(kind, own, z[column * record + f]);
        }
    }
    UNROLL for (int j = 0; j < BAND; ++j) {
        const offset column = DOWN * BAND + j;
        if (column < columns) tables[((offset)plane * columns + column) * stride + POSITION] = sums[j];
    }
}

// The derivative of `pair_term` in x. The last two overlaps are (x + z − distance)/2. For a user's
// sum over the features, the host defines `own_slope`, which takes the numbers `p`.
FUNCTION real pair_slope(int kind, real x, real z, IN(real) p) {
#ifdef HAS_OWN_SLOPE
    return own_slope(x, z, p);
#endif
    if (kind == DOT) return z;
    if (kind == SQUARED_DISTANCE) return 2 * (x - z);
    real slope = x > z ? 1 : x < z ? -1 : 0;
    if (kind >= HARMONIC_OVERLAP && x != z) slope = (x - z) / (x + z) * (x + 3 * z) / (x + z);
    return kind == INTERSECTION || kind == HARMONIC_OVERLAP ? (1 - slope) / 2 : slope;
}

// slopes(i, f) = Σⱼ G(i, j)·∂q(xᵢ, zⱼ)/∂xᵢ[f], where G is a plane of `weights`.
ENTRY pull_back(IN(real) x, int rows, IN(real) z, int columns, int stride, int record, int first,
                int width, int kind, IN(real) weights, int plane, int adds, OUT(double) slopes,
                int first_slope, IN(real) numbers) {
    if (POSITION >= stride) return;
    const int row = min(POSITION, rows - 1);
    real own[BAND];
    double sums[BAND];
    UNROLL for (int f = 0; f < BAND; ++f) {
        own[f] = x[(offset)row * record + first + min(DOWN * BAND + f, width - 1)];
        sums[f] = 0;
    }
    for (offset column = 0; column < columns; ++column) {
        const real weight = weights[((offset)plane * columns + column) * stride + row];
        UNROLL for (int f = 0; f < BAND; ++f) {
            const real theirs = z[column * record + first + min(DOWN * BAND + f, width - 1)];
            sums[f] += weight * pair_slope(kind, own[f], theirs, numbers);
        }
    }
    UNROLL for (int f = 0; f < BAND; ++f) {
        const offset at = (offset)(first_slope + DOWN * BAND + f) * stride + POSITION;
        if (DOWN * BAND + f < width) slopes[at] = sums[f] + (adds ? slopes[at] : 0);
    }
}

// Turns each column φ, of `rank` numbers and room for one more, into scale·(φ − centre, last). The
// columns' scales and last numbers come in pairs.
ENTRY finish_features(OUT(real) features, int rank, IN(real) centre, IN(real) pairs) {
    for (int f = ITEM; f <= rank; f += ITEMS) {
        const offset at = (offset)ACROSS * (rank + 1) + f;
        features[at] = pairs[2 * ACROSS] * (f < rank ? features[at] - centre[f] : pairs[2 * ACROSS + 1]);
    }
}

// One pass of a formula over a block of a kernel matrix. The host puts before it:
//
//   formula   the generated function that gives TERMS values for one pair of samples
//   NUMBERS   how many numbers the formula takes
//   RECORD    the length of a sample's record, whose first HELD numbers are kept close at hand
//   SUMS      how many sums each row has
//   one of    MULTIPLY  sums[o] = Σⱼ K(i, j)·input[j][o]
//             STORE     output(i, j) = K(i, j)
//             WEIGH     sums[o] = Σⱼ input(i, j)·term o(i, j); the products for the last KEPT terms
//                       go to planes of the output too
//
// A work item has one row. Each line of groups has one segment of the columns: `share` of them, or
// if that is 0, those that `starts` marks in `list`. Blocks are column-major, `stride` apart.

// This many terms are summed in `real` before they join a sum in double.
#define RUN 32

ENTRY sweep(IN(real) x, int rows, IN(real) z, int columns, int stride, IN(real) tables,
            IN(real) numbers, int share, IN(int) starts, IN(int) list, IN(real) input,
            OUT(real) output, OUT(double) sums) {
    LOCAL_ARRAY real theirs[RUN * HELD];
#ifdef MULTIPLY
    LOCAL_ARRAY real amounts[RUN * SUMS];
#endif

    // Items past the end repeat the last row, since all must reach the barriers.
    const int row = min(POSITION, rows - 1);
    const bool writes = POSITION < stride;
    const offset plane = (offset)stride * columns;
    real own[HELD];
    real p[NUMBERS];
    double totals[SUMS];
    UNROLL for (int f = 0; f < HELD; ++f) own[f] = x[(offset)row * RECORD + f];
    UNROLL for (int k = 0; k < NUMBERS; ++k) p[k] = numbers[k];
    UNROLL for (int o = 0; o < SUMS; ++o) totals[o] = 0;

    const int begin = share > 0 ? DOWN * share : starts[DOWN];
    const int end = share > 0 ? min(begin + share, columns) : starts[DOWN + 1];
    for (int first = begin; first < end; first += RUN) {
        const int count = min(RUN, end - first);
        SYNCHRONIZE();
        for (int at = ITEM; at < count * HELD; at += ITEMS) {
            const int column = share > 0 ? first + at / HELD : list[first + at / HELD];
            theirs[at] = z[(offset)column * RECORD + at % HELD];
        }
#ifdef MULTIPLY
        for (int at = ITEM; at < count * SUMS; at += ITEMS) {
            amounts[at] = input[(offset)first * SUMS + at];
        }
#endif
        SYNCHRONIZE();

        real parts[SUMS];
        UNROLL for (int o = 0; o < SUMS; ++o) parts[o] = 0;
        for (int j = 0; j < count; ++j) {
            const offset column = share > 0 ? first + j : list[first + j];
            real values[TERMS];
            formula(own, theirs + j * HELD, x + (offset)row * RECORD, z + column * RECORD, tables,
                    column * stride + row, plane, p, values);
#if defined(MULTIPLY)
            UNROLL for (int o = 0; o < SUMS; ++o) parts[o] += values[0] * amounts[j * SUMS + o];
#elif defined(STORE)
            if (writes) output[column * stride + POSITION] = values[0];
#else
            const real weight = input[column * stride + row];
            UNROLL for (int o = 0; o < SUMS; ++o) {
                parts[o] += weight * values[o];
                if (writes && o >= SUMS - KEPT) {
                    output[(o - (SUMS - KEPT)) * plane + column * stride + POSITION] =
                        weight * values[o];
                }
            }
#endif
        }
        UNROLL for (int o = 0; o < SUMS; ++o) totals[o] += parts[o];
    }
#ifndef STORE
    UNROLL for (int o = 0; o < SUMS; ++o) {
        if (writes) sums[((offset)DOWN * SUMS + o) * stride + POSITION] = totals[o];
    }
#endif
}

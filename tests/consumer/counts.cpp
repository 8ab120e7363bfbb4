#include <limpid/core/any_counts.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/call_cells.hpp>

limpid::AnyCounts called_cells() {
    const limpid::AnyCounts raw(limpid::simulate::Assay({.genes = 500, .cells = 100, .empties = 1000}).counts);
    return select_cells(raw, limpid::sweep::call_cells(raw).cells);
}

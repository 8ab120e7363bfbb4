#pragma once

// What the name of a barcode tells of where it was made. Each function gives an empty text if the name does not tell.

#include <cstddef>
#include <string_view>

#include <limpid/dataset/strings.hpp>

namespace limpid::study::detail {

/// The number after the last dash.
inline std::string_view number_suffix(std::string_view barcode) {
    const std::size_t dash = barcode.find_last_not_of("0123456789");
    return dash != std::string_view::npos && barcode[dash] == '-' ? barcode.substr(dash + 1) : std::string_view();
}

/// What stands before that number, if it is bases alone.
inline std::string_view bases_of(std::string_view barcode) {
    const std::string_view number = number_suffix(barcode);
    if (number.empty()) return {};
    const std::string_view stem = barcode.substr(0, barcode.size() - number.size() - 1);
    return stem.find_first_not_of("ACGT") == std::string_view::npos ? stem : std::string_view();
}

/// The number that Cell Ranger puts after a barcode's bases, as in AAACCTGAGAAGGCCT-2.
inline std::string_view gem_well(std::string_view barcode) {
    constexpr std::size_t fewest_bases = 14;  // as in 10x's first chemistry
    return bases_of(barcode).size() >= fewest_bases ? number_suffix(barcode) : std::string_view();
}

/// In 10x Flex, the bases after the bead's, which name the sample. They are followed by the GEM well.
inline std::string_view probe_barcode(std::string_view barcode) {
    constexpr std::size_t of_bead = 16;
    constexpr std::size_t of_probe = 8;
    return bases_of(barcode).size() == of_bead + of_probe ? barcode.substr(of_bead) : std::string_view();
}

/// One of the functions above.
using BarcodePart = std::string_view (*)(std::string_view);

/// Whether every barcode has that part, and not all the same one.
inline bool differ_in(const io::Strings& barcodes, BarcodePart part_of) {
    const std::string_view first = barcodes.empty() ? "" : part_of(barcodes[0]);
    bool several = false;
    for (const auto barcode : barcodes) {
        const std::string_view part = part_of(barcode);
        if (part.empty()) return false;
        several = several || part != first;
    }
    return several;
}

}  // namespace limpid::study::detail

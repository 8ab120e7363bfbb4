#pragma once

// The optional sections of a stored model as bytes, and back. The writer and the reader have the same method, so that
// one list of the sections (in model_sections.hpp) serves both.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/model_bytes.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/error.hpp>

namespace limpid::cardec::detail {

/// What a reader does with a section that it does not know.
enum class IfUnknown : std::uint8_t {
    carry,  ///< it leaves the section unused, and saves it again as it was
    refuse  ///< it could not give the model's results, or could not keep the section true
};

/// Writes a section with a ModelWriter, or reads it with a ModelReader.
template <class Archive, class AnySection>
void archive_section(Archive& bytes, AnySection& section) {
    bytes.list(section.name);
    bytes.whole(section.essential);
    bytes.whole(section.scalar_width);
    bytes.list(section.bytes);
}

/// Names are words of these, so that a message can show any that was read.
inline bool is_section_name(std::string_view name) {
    constexpr std::size_t longest = 64;
    return !name.empty() && name.size() <= longest &&
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

class SectionWriter {
public:
    /// It starts with the sections that are `carried` from a later version.
    SectionWriter(std::size_t scalar_width, std::vector<Section> carried)
        : scalar_width_(scalar_width), sections_(std::move(carried)) {}

    /// `fields(bytes)` writes the section. One that is not `in_use` is left out, so earlier versions read the model.
    template <class Fields>
    void section(std::string name, IfUnknown if_unknown, bool in_use, const Fields& fields) {
        if (!in_use) return;
        ModelWriter writer;
        fields(writer);
        sections_.push_back({.name = std::move(name),
                             .essential = if_unknown == IfUnknown::refuse,
                             .scalar_width = scalar_width_,
                             .bytes = std::move(writer.bytes)});
    }

    /// In the order of their names, so that the bytes do not depend on which were carried.
    void write_to(ModelWriter& writer) {
        std::ranges::sort(sections_, {}, &Section::name);
        writer.whole(sections_.size());
        for (const Section& section : sections_) archive_section(writer, section);
    }

private:
    std::size_t scalar_width_;
    std::vector<Section> sections_;
};

class SectionReader {
public:
    /// With no sections, as in format 1.
    SectionReader() = default;

    /// Takes all the sections from `reader`.
    explicit SectionReader(ModelReader& reader) {
        const std::uint64_t count = reader.word();
        for (std::uint64_t i = 0; i < count; ++i) {
            Section section;
            archive_section(reader, section);
            require(is_section_name(section.name) && is_scalar_width(section.scalar_width), damaged_model);
            require(unread_.empty() || unread_.back().name < section.name, damaged_model);
            unread_.push_back(std::move(section));
        }
    }

    /// `fields(bytes)` reads the section, if there is one of that name.
    template <class Fields>
    void section(std::string_view name, IfUnknown, bool /*in_use*/, const Fields& fields) {
        const auto found = std::ranges::find(unread_, name, &Section::name);
        if (found == unread_.end()) return;
        ModelReader reader{.left = found->bytes, .scalar_width = found->scalar_width};
        fields(reader);
        require(reader.left.empty(), damaged_model);
        unread_.erase(found);
    }

    /// The sections that nothing has read. It refuses a model that cannot do without one of them.
    std::vector<Section> unknown() && {
        for (const Section& section : unread_) {
            require(!section.essential, "its model needs '", section.name,
                    "', which a later version of limpid added; upgrade to read it");
        }
        return std::move(unread_);
    }

private:
    std::vector<Section> unread_;
};

}  // namespace limpid::cardec::detail

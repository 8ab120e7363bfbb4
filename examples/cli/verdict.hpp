#pragma once

// The verdict, as the last lines of a command.

#include <string>

#include <limpid/study/topics.hpp>

#include "terminal.hpp"

namespace cli {

inline void print_verdict(Terminal& terminal, const limpid::study::Verdict& verdict) {
    for (const std::string& line : lines_of(verdict)) terminal.say("{}", line);
}

}  // namespace cli

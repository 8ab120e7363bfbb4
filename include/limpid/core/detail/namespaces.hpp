#pragma once

// What is not for callers lives in a namespace `detail`. The shared tools are in limpid::detail, and each folder's own
// `detail` also sees those, so that `detail::require` means the same everywhere and needs no prefix inside a `detail`.

// clang-format off
namespace limpid::detail {}
namespace limpid::nn::detail { using namespace limpid::detail; }
namespace limpid::metrics::detail { using namespace limpid::detail; }
namespace limpid::correct::detail { using namespace limpid::detail; }
namespace limpid::quality::detail { using namespace limpid::detail; }
namespace limpid::doublets::detail { using namespace limpid::detail; }
namespace limpid::sweep::detail { using namespace limpid::detail; }
namespace limpid::cardec::detail { using namespace limpid::detail; }
namespace limpid::simulate::detail { using namespace limpid::detail; }
namespace limpid::study::detail { using namespace limpid::detail; }
namespace limpid::io::detail { using namespace limpid::detail; }
namespace limpid::io::h5::detail { using namespace limpid::detail; }
namespace limpid::report::detail { using namespace limpid::detail; }
namespace limpid::pipeline::detail { using namespace limpid::detail; }
// clang-format on

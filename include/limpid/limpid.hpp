#pragma once

// Everything in the target limpid::limpid.

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/fit.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/core/version.hpp>
#include <limpid/graph/umap.hpp>
#include <limpid/markers/markers.hpp>
#include <limpid/metrics/mixing.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/simulate/study.hpp>
#include <limpid/sweep/sweep.hpp>

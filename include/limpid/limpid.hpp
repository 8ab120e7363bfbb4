#pragma once

// Everything in the target limpid::limpid.

#include <limpid/cardec/add_batch.hpp>
#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/fit.hpp>
#include <limpid/cardec/novelty.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/cluster/choose_partition.hpp>
#include <limpid/cluster/louvain.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/version.hpp>
#include <limpid/correct/correction.hpp>
#include <limpid/correct/new_batch.hpp>
#include <limpid/graph/approximate_neighbours.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/graph/umap.hpp>
#include <limpid/markers/markers.hpp>
#include <limpid/metrics/agreement.hpp>
#include <limpid/metrics/batch_cv.hpp>
#include <limpid/metrics/mixing.hpp>
#include <limpid/nn/clustering_layer.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/mse.hpp>
#include <limpid/nn/negative_binomial.hpp>
#include <limpid/nn/trainer.hpp>
#include <limpid/nn/wide_layers.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/preprocess/sketch.hpp>
#include <limpid/preprocess/variable_genes.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/simulate/study.hpp>
#include <limpid/sweep/sweep.hpp>

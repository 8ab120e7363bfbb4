# usage: Rscript read_in_seurat.R RESULTS      Makes a Seurat object of a `limpid run`. Needs Seurat and hdf5r.
# A cleaned sample written as .h5 or as a folder needs only Read10X_h5() or Read10X().
library(Seurat)

file <- hdf5r::H5File$new(file.path(commandArgs(TRUE)[1], "integrated.h5ad"), "r")
names_of <- function(table) file[[table]][[hdf5r::h5attr(file[[table]], "_index")]][]
category <- function(name) file[["obs"]][[name]][["categories"]][][file[["obs"]][[name]][["codes"]][] + 1]
cells <- names_of("obs")
genes <- names_of("var")

# Cells x genes by rows is genes x cells by columns, which is what Seurat holds.
counts <- Matrix::sparseMatrix(i = file[["X/indices"]][] + 1, p = file[["X/indptr"]][], x = file[["X/data"]][],
                               dims = c(length(genes), length(cells)), dimnames = list(genes, cells))
facts <- data.frame(sample = category("sample"), cluster = category("cluster"),
                    is_doublet = file[["obs/is_doublet"]][], qc_pass = file[["obs/qc_pass"]][], row.names = cells)
study <- CreateSeuratObject(counts, meta.data = facts)
for (name in c("cardec", "umap")) {
  points <- t(file[[paste0("obsm/X_", name)]][, ])
  dimnames(points) <- list(cells, paste0(name, "_", seq_len(ncol(points))))
  study[[name]] <- CreateDimReducObject(points, key = paste0(name, "_"), assay = "RNA")
}
Idents(study) <- "cluster"
print(subset(study, is_doublet == FALSE & qc_pass == TRUE))

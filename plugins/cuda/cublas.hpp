#pragma once

#include <memory>

#include <cuda.h>

#include <lockstep/plugin.h>

struct cublasContext;  // NOLINT(readability-identifier-naming)

namespace lockstep::cuda {

/// Loads cuBLAS at the first call. False if none is found, or if LOCKSTEP_CUBLAS is "none". Throws
/// LOCKSTEP_UNAVAILABLE if that names a file which will not do.
bool has_cublas();

/// cuBLAS on one stream. Its bits are repeatable only if streams do not share a handle.
class cublas_handle {
 public:
  cublas_handle(CUcontext context, CUstream queue);

  void multiply(const lockstep_product& call) const;

 private:
  struct destroyer {
    CUcontext context;
    void operator()(cublasContext* handle) const noexcept;
  };

  std::unique_ptr<cublasContext, destroyer> handle_;
};

}  // namespace lockstep::cuda

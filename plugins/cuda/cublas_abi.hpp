// The part of cublas_api.h that the plug-in uses. With it, a plug-in that was built without cuBLAS
// still finds it at run time. The tests' mock is built on NVIDIA's header.
#pragma once

#include <cuda.h>

// NOLINTBEGIN(readability-identifier-naming)
using cublasHandle_t = struct cublasContext*;
enum cublasStatus_t : unsigned { CUBLAS_STATUS_SUCCESS = 0, CUBLAS_STATUS_ALLOC_FAILED = 3 };
enum cublasOperation_t : unsigned { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 };

extern "C" {
const char* cublasGetStatusString(cublasStatus_t status);
cublasStatus_t cublasCreate_v2(cublasHandle_t* handle);
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle);
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, CUstream stream);
cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t transa,
                              cublasOperation_t transb, int m, int n, int k, const float* alpha,
                              const float* a, int lda, const float* b, int ldb, const float* beta,
                              float* c, int ldc);
}
// NOLINTEND(readability-identifier-naming)

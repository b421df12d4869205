// What the tests of CUDA's behaviour share.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <vector>

#define EXPECT_OK(call) EXPECT_EQ(call, cudaSuccess)

// Zeroed GPU memory.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t size) : size_(size) {
    EXPECT_OK(cudaMalloc(&data_, size * sizeof(T)));
    EXPECT_OK(cudaMemset(data_, 0, size * sizeof(T)));
    EXPECT_OK(cudaStreamSynchronize(nullptr));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { EXPECT_OK(cudaFree(data_)); }

  T* get() const { return data_; }

  // What it holds once all work is done.
  std::vector<T> read() const {
    std::vector<T> values(size_);
    EXPECT_OK(cudaGetLastError());
    EXPECT_OK(cudaDeviceSynchronize());
    EXPECT_OK(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  template <class Expected>
  void expect_each(Expected expected) const {
    const std::vector<T> values = read();
    for (unsigned i = 0; i < size_; ++i) ASSERT_EQ(values[i], static_cast<T>(expected(i))) << "at " << i;
  }

 private:
  size_t size_;
  T* data_ = nullptr;
};

// For errors that a test provokes, so that the next test does not see them.
inline void expect_error(cudaError_t returned, cudaError_t expected) {
  EXPECT_EQ(returned, expected);
  EXPECT_EQ(cudaGetLastError(), expected);
}

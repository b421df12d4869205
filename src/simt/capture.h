// Recording streams' work into a graph, and the calls that CUDA forbids meanwhile.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "weft/simt/stream.h"

namespace simt {

// A lane is one captured stream. Lane 0 began the capture, and its last node comes after all work.
struct Graph {
  struct Node {
    std::size_t lane;
    Work work;
    std::optional<std::size_t> after;  // an earlier node in another lane
  };
  std::vector<Node> nodes;
  std::size_t lanes = 1;
};

struct Capture;

// Where an event was recorded during a capture.
struct CapturePoint {
  std::weak_ptr<Capture> capture;  // expires when the capture ends
  std::size_t node;
};

void begin_capture(Stream& stream, cudaStreamCaptureMode mode);
Graph end_capture(Stream& stream);
void drop_capture_from(Stream& stream);
cudaStreamCaptureStatus capture_status(const Stream& stream);
cudaStreamCaptureMode& capture_mode_of_this_thread();

// These do nothing, and say so, if the stream is not capturing.
bool capture_work(Stream& stream, Work& work);
std::optional<CapturePoint> capture_point(Stream& stream);

// Makes the stream wait for the point, and so draws it into the capture.
void join_capture(Stream& stream, const CapturePoint& point);

// Each of these spoils the captures that it runs into, and throws.
void refuse_during_capture();  // by a call that is unsafe in the capture's mode
void refuse_during_capture(const Stream& stream, cudaError_t error = cudaErrorStreamCaptureUnsupported);
void refuse_during_capture(const Device& device);
void refuse_during_capture(const CapturePoint& point);
void refuse_legacy_stream_during_capture(const Device& device);

}  // namespace simt

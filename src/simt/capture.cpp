#include "weft/simt/capture.h"

#include <algorithm>

#include "weft/simt/failure.h"

namespace simt {

struct Capture {
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<Stream>> lanes;
  Graph graph;
  bool spoiled = false;

  std::size_t lane_of(const Stream& stream) const {
    return std::find_if(lanes.begin(), lanes.end(), [&](const auto& lane) { return lane.get() == &stream; }) -
           lanes.begin();
  }
  bool has(const Stream& stream) const { return lane_of(stream) < lanes.size(); }

  std::size_t add(const Stream& stream, Work work, std::optional<std::size_t> after = std::nullopt) {
    require(!spoiled, cudaErrorStreamCaptureInvalidated);
    graph.nodes.push_back({lane_of(stream), std::move(work), after});
    return graph.nodes.size() - 1;
  }
};

namespace {

// The captures in progress, locked.
class Captures {
 public:
  Captures() : state_(immortal<State>()), lock_(state_.mutex) {}

  std::vector<std::shared_ptr<Capture>>& all() { return state_.all; }

  std::shared_ptr<Capture> with(const Stream& stream) {
    const auto found =
        std::find_if(all().begin(), all().end(), [&](const auto& capture) { return capture->has(stream); });
    return found == all().end() ? nullptr : *found;
  }

  template <class Test>
  void refuse_if(cudaError_t error, Test conflicts) {
    bool refused = false;
    for (const auto& capture : all()) {
      if (conflicts(*capture)) refused = capture->spoiled = true;
    }
    require(!refused, error);
  }

 private:
  struct State {
    std::mutex mutex;
    std::vector<std::shared_ptr<Capture>> all;
  };

  State& state_;
  std::lock_guard<std::mutex> lock_;
};

bool all_work_is_joined(const Graph& graph) {
  // Going backwards: how many of the graph's first nodes, in each lane, the end of lane 0 waits for.
  std::vector<std::size_t> awaited(graph.lanes, 0);
  awaited[0] = graph.nodes.size();
  for (std::size_t index = graph.nodes.size(); index-- > 0;) {
    const Graph::Node& node = graph.nodes[index];
    if (index >= awaited[node.lane]) {
      if (node.work) return false;
    } else if (node.after) {
      std::size_t& other = awaited[graph.nodes[*node.after].lane];
      other = std::max(other, *node.after + 1);
    }
  }
  return true;
}

}  // namespace

cudaStreamCaptureMode& capture_mode_of_this_thread() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

void begin_capture(Stream& stream, cudaStreamCaptureMode mode) {
  Captures captures;
  require(!captures.with(stream), cudaErrorIllegalState);
  const auto& capture = captures.all().emplace_back(std::make_shared<Capture>());
  capture->mode = mode;
  capture->lanes.push_back(stream.shared_from_this());
}

Graph end_capture(Stream& stream) {
  Captures captures;
  const auto capture = captures.with(stream);
  require(capture != nullptr, cudaErrorIllegalState);
  require(capture->lane_of(stream) == 0, cudaErrorStreamCaptureUnmatched);
  require(capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == std::this_thread::get_id(),
          cudaErrorStreamCaptureWrongThread);
  std::erase(captures.all(), capture);
  capture->add(stream, nullptr);
  capture->graph.lanes = capture->lanes.size();
  require(all_work_is_joined(capture->graph), cudaErrorStreamCaptureUnjoined);
  return std::move(capture->graph);
}

void drop_capture_from(Stream& stream) {
  std::erase_if(Captures().all(), [&](const auto& capture) { return capture->lane_of(stream) == 0; });
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  Captures captures;
  const auto capture = captures.with(stream);
  if (!capture) return cudaStreamCaptureStatusNone;
  return capture->spoiled ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

bool capture_work(Stream& stream, Work& work) {
  Captures captures;
  const auto capture = captures.with(stream);
  if (capture) capture->add(stream, std::move(work));
  return capture != nullptr;
}

std::optional<CapturePoint> capture_point(Stream& stream) {
  Captures captures;
  const auto capture = captures.with(stream);
  if (!capture) return std::nullopt;
  return CapturePoint{capture, capture->add(stream, nullptr)};
}

void join_capture(Stream& stream, const CapturePoint& point) {
  Captures captures;
  const auto capture = point.capture.lock();
  require(capture != nullptr);
  captures.refuse_if(cudaErrorStreamCaptureMerge,
                     [&](const Capture& other) { return &other != capture.get() && other.has(stream); });
  if (!capture->has(stream)) capture->lanes.push_back(stream.shared_from_this());
  capture->add(stream, nullptr, point.node);
}

void refuse_during_capture() {
  const cudaStreamCaptureMode own = capture_mode_of_this_thread();
  if (own == cudaStreamCaptureModeRelaxed) return;
  Captures().refuse_if(cudaErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    if (capture.thread == std::this_thread::get_id()) return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && own == cudaStreamCaptureModeGlobal;
  });
}

void refuse_during_capture(const Stream& stream, cudaError_t error) {
  Captures().refuse_if(error, [&](const Capture& capture) { return capture.has(stream); });
}

void refuse_during_capture(const Device& device) {
  Captures().refuse_if(cudaErrorStreamCaptureUnsupported,
                       [&](const Capture& capture) { return &capture.lanes[0]->device == &device; });
}

void refuse_during_capture(const CapturePoint& point) {
  Captures().refuse_if(cudaErrorCapturedEvent,
                       [&](const Capture& capture) { return &capture == point.capture.lock().get(); });
}

void refuse_legacy_stream_during_capture(const Device& device) {
  Captures().refuse_if(cudaErrorStreamCaptureImplicit, [&](const Capture& capture) {
    return std::any_of(capture.lanes.begin(), capture.lanes.end(),
                       [&](const auto& lane) { return &lane->device == &device && lane->flags == cudaStreamDefault; });
  });
}

}  // namespace simt

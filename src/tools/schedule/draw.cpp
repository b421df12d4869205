#include "weft/tools/schedule/draw.h"

#include <algorithm>
#include <pugixml.hpp>

namespace weft::schedule {
namespace {

constexpr int kLeft = 200;
constexpr int kTop = 72;
constexpr int kColumn = 112;
constexpr int kRow = 22;
constexpr int kGap = 12;  // between GPUs
constexpr int kBoxWidth = 72;
constexpr int kBoxHeight = 16;
constexpr int kLeastWidth = 760;

constexpr const char* kStyle =
    "text{font:11px sans-serif;fill:#222}.head{font-weight:bold;font-size:14px}.step{text-anchor:middle;font-size:10px}"
    "path{fill:none}.message{stroke-width:1.3;marker-end:url(#tip)}.dependency{stroke:#777;stroke-dasharray:3 3}";

// A step has the colour of its chunk, so that the eye can follow one.
constexpr std::array kPale{"#c6dbef", "#fdd0a2", "#c7e9c0", "#fcbba1", "#dadaeb", "#e7cb94", "#fbd0e8", "#b9ecec"};
constexpr std::array kDark{"#2171b5", "#e6750d", "#238b45", "#cb181d", "#6a51a3", "#8c6d31", "#c5368c", "#148f9c"};

// pugixml escapes all text and attributes.
pugi::xml_node add(pugi::xml_node parent, const char* tag,
                   std::initializer_list<std::pair<const char*, std::string>> attributes,
                   const std::string& text = "") {
  pugi::xml_node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes) node.append_attribute(name) = value.c_str();
  if (!text.empty()) node.text() = text.c_str();
  return node;
}

std::string px(int pixels) { return std::to_string(pixels); }

class Picture {
 public:
  Picture(const Schedule& schedule, const Order& order, std::optional<int> channel)
      : schedule_(schedule), order_(order), columns_(schedule.steps.size()) {
    for (const Block& block : schedule.blocks) {
      const bool shown = !channel || block.channel == *channel;
      if (shown && (bands_.empty() || bands_.back().gpu != block.gpu))
        bands_.push_back({block.gpu, height_ += kGap, 0});
      rows_.push_back(shown ? height_ : kNone);
      if (shown) height_ = bands_.back().bottom = height_ + kRow;
    }
    if (channel && bands_.empty()) throw Error("{}: no block uses channel {}", schedule.file, *channel);
    for (const int step : order.sequence) {
      for (const int cause : order.causes[step].all()) {
        if (cause != kNone) columns_[step] = std::max(columns_[step], columns_[cause] + 1);
      }
      if (shows(step)) width_ = std::max(width_, left(step) + kColumn);
    }
  }

  void save(std::ostream& out) const {
    pugi::xml_document document;
    const pugi::xml_node svg =
        add(document, "svg",
            {{"xmlns", "http://www.w3.org/2000/svg"}, {"width", px(width_)}, {"height", px(height_ + kGap)}});
    draw_frame(svg);
    for (const int step : order_.sequence) {
      draw_arrow(svg, order_.causes[step].dependency, step, false);
      draw_arrow(svg, order_.causes[step].sender, step, true);
    }
    for (const int step : order_.sequence) {
      if (shows(step)) draw_step(svg, step);
    }
    document.save(out, "");
  }

 private:
  struct Band {
    int gpu;
    int top;
    int bottom;
  };

  bool shows(int step) const { return step != kNone && rows_[schedule_.steps[step].block] != kNone; }
  int left(int step) const { return kLeft + columns_[step] * kColumn; }
  int middle(int step) const { return rows_[schedule_.steps[step].block] + kRow / 2; }
  static Chunk chunk_of(const Step& step) { return step.type->writes ? step.dest : step.source; }
  static std::size_t colour_of(const Step& step) {
    return chunk_of(step).index / std::max(step.count, 1) % kPale.size();
  }

  static void write(pugi::xml_node parent, int x, int y, const std::string& text, const char* style = "") {
    add(parent, "text", {{"x", px(x)}, {"y", px(y + 4)}, {"class", style}}, text);
  }

  void draw_frame(pugi::xml_node svg) const {
    add(svg, "style", {}, kStyle);
    const pugi::xml_node tip = add(
        svg, "marker",
        {{"id", "tip"}, {"markerWidth", "5"}, {"markerHeight", "4"}, {"refX", "5"}, {"refY", "2"}, {"orient", "auto"}});
    add(tip, "polygon", {{"points", "0,0 5,2 0,4"}, {"fill", "#444"}});
    add(svg, "rect", {{"width", "100%"}, {"height", "100%"}, {"fill", "white"}});
    write(svg, 8, 18, schedule_.name.empty() ? schedule_.file : schedule_.name, "head");
    write(svg, 8, 40,
          fmt::format(
              "{} on {} GPUs. A box is a step and its chunks: i input, o output, s scratch. Time runs to the right.",
              kCollectiveNames.at(static_cast<int>(schedule_.collective)), schedule_.size()));
    write(svg, 8, 56, "Arrows are messages, and dashes are dependencies.");
    for (const Band& band : bands_) {
      add(svg, "rect",
          {{"y", px(band.top)}, {"width", "100%"}, {"height", px(band.bottom - band.top)}, {"fill", "#f3f3f3"}});
      write(svg, 8, band.top + kRow / 2, fmt::format("GPU {}", band.gpu), "head");
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Block& block = schedule_.blocks[i];
      if (rows_[i] != kNone)
        write(svg, 80, rows_[i] + kRow / 2, fmt::format("block {}, chan {}", block.id, block.channel));
    }
  }

  void draw_arrow(pugi::xml_node svg, int from, int to, bool is_message) const {
    if (!shows(from) || !shows(to)) return;
    const int start = left(from) + kBoxWidth;
    const int bend = (kColumn - kBoxWidth) / 2;
    const std::string curve = fmt::format("M{0},{1} C{2},{1} {3},{5} {4},{5}", start, middle(from), start + bend,
                                          left(to) - bend, left(to), middle(to));
    pugi::xml_node path = add(svg, "path", {{"class", is_message ? "message" : "dependency"}, {"d", curve}});
    if (is_message) path.append_attribute("stroke") = kDark.at(colour_of(schedule_.steps[from]));
  }

  void draw_step(pugi::xml_node svg, int index) const {
    const Step& step = schedule_.steps[index];
    std::string label(step.type->name);
    const Chunk chunk = chunk_of(step);
    if (step.count != 0) label += fmt::format(" {}{}", kAreaNames.at(static_cast<int>(chunk.area))[0], chunk.index);
    if (step.count > 1) label += fmt::format("-{}", chunk.index + step.count - 1);

    const pugi::xml_node group = add(svg, "g", {});
    add(group, "title", {}, schedule_.where(index));
    add(group, "rect",
        {{"x", px(left(index))},
         {"y", px(middle(index) - kBoxHeight / 2)},
         {"width", px(kBoxWidth)},
         {"height", px(kBoxHeight)},
         {"rx", "3"},
         {"fill", step.count != 0 ? kPale.at(colour_of(step)) : "#ddd"}});
    write(group, left(index) + kBoxWidth / 2, middle(index), label, "step");
  }

  const Schedule& schedule_;
  const Order& order_;
  std::vector<int> columns_;  // by step
  std::vector<int> rows_;     // by block: its top, or kNone if it is not shown
  std::vector<Band> bands_;
  int width_ = kLeastWidth;
  int height_ = kTop - kGap;
};

}  // namespace

void draw(const Schedule& schedule, const Order& order, std::optional<int> channel, std::ostream& out) {
  Picture(schedule, order, channel).save(out);
}

}  // namespace weft::schedule

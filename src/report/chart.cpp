#include "report/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"

namespace randlearn {
namespace {

// The plot's place in the picture.
constexpr double kLeft = 76;
constexpr double kTop = 40;
constexpr double kWidth = 620;
constexpr double kHeight = 360;
constexpr double kLegend = kLeft + kWidth + 20;
constexpr double kLine = 20;

// Paul Tol's colours stay apart for the colour-blind. With the marks they make 36 looks.
constexpr std::array<const char*, 9> kColours = {"#0077bb", "#ee7733", "#009988",
                                                 "#cc3311", "#aa4499", "#33bbee",
                                                 "#999933", "#332288", "#882255"};
constexpr std::array<const char*, 4> kMarks = {
    "m-3.6 0a3.6 3.6 0 1 0 7.2 0a3.6 3.6 0 1 0-7.2 0", "m-3.2-3.2h6.4v6.4h-6.4z",
    "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z", "m0 4.5l4.3-7.5h-8.6z"};

constexpr const char* kStyle =
    ".chart{font:13px system-ui,sans-serif}.chart text{fill:#222}.grid{stroke:#e6e6e6}"
    ".line{fill:none;stroke-width:1.4}.bar{fill:none;opacity:.45}"
    ".front{fill:none;stroke:#111;stroke-width:1.2;pointer-events:none}"
    ".all:hover .series{opacity:.15}.all .series:hover{opacity:1}";

// From 0 at the axis' low end to 1 at its high end.
double share(const Axis& axis, double value) {
  if (!axis.logarithmic) return (value - axis.low) / (axis.high - axis.low);
  return std::log(value / axis.low) / std::log(axis.high / axis.low);
}

std::vector<double> ticks_of(const Axis& axis) {
  std::vector<double> ticks;
  if (axis.logarithmic) {
    const double decades = std::log10(axis.high / axis.low);
    for (int power = static_cast<int>(std::floor(std::log10(axis.low)));
         std::pow(10, power) <= axis.high; ++power) {
      ticks.push_back(std::pow(10, power));
      if (decades < 3) ticks.insert(ticks.end(), {2 * ticks.back(), 5 * ticks.back()});
    }
  } else {
    const double rough = (axis.high - axis.low) / 8;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    const std::array<double, 4> steps = {power, 2 * power, 5 * power, 10 * power};
    const double step = *std::lower_bound(steps.begin(), steps.end() - 1, rough);
    for (int i = 0; i <= 8; ++i) ticks.push_back((std::ceil(axis.low / step) + i) * step + 0.0);
  }
  std::erase_if(ticks, [&](double tick) { return tick < axis.low || tick > axis.high; });
  return ticks;
}

std::string tick_text(const Axis& axis, double value) {
  return markup(axis.tick_text ? axis.tick_text(value) : fmt::format("{:.6g}", value));
}

class Painter {
 public:
  explicit Painter(const Chart& chart) : chart_(chart) {}

  [[nodiscard]] std::pair<double, double> size() const {
    std::size_t longest = 12;
    for (const ChartSeries& series : chart_.series) longest = std::max(longest, series.name.size());
    return {kLegend + 36 + 7.2 * static_cast<double>(longest),
            kTop + std::max(kHeight + 54, kLine * static_cast<double>(chart_.series.size() + 2))};
  }

  std::string paint() {
    const auto [width, height] = size();
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {0:.0f} {1}" role="img" aria-label="{2}"><style>{3}</style><rect width="{0:.0f}" height="{1}" fill="#fff"/>)",
        width, height, markup(chart_.title), kStyle);
    add(R"(<text x="{}" y="24" font-size="16" font-weight="600">{}</text>)", kLeft,
        markup(chart_.title));
    paint_axes();
    add(R"(<g class="all">)");
    for (std::size_t i = 0; i < chart_.series.size(); ++i) {
      const ChartSeries& series = chart_.series[i];
      if (series.dots) {
        paint_dots(series);
      } else {
        series.curve ? paint_curve(i) : paint_series(i);
      }
    }
    add("</g>");
    if (!chart_.front.empty()) paint_front();
    add("</svg>");
    return svg_;
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    svg_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  [[nodiscard]] double x_of(double value) const {
    return kLeft + kWidth * std::clamp(share(chart_.x, value), 0.0, 1.0);
  }
  [[nodiscard]] double y_of(double value) const {
    return kTop + kHeight * (1 - std::clamp(share(chart_.y, value), 0.0, 1.0));
  }

  void paint_axes() {
    const double bottom = kTop + kHeight;
    for (const double tick : ticks_of(chart_.x)) {
      add(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
          x_of(tick), kTop, bottom, bottom + 18, tick_text(chart_.x, tick));
    }
    for (const double tick : ticks_of(chart_.y)) {
      add(R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
          kLeft, y_of(tick), kWidth, kLeft - 6, tick_text(chart_.y, tick));
    }
    add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="none" stroke="#999"/>)", kLeft, kTop,
        kWidth, kHeight);
    add(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", kLeft + kWidth / 2, bottom + 42,
        markup(chart_.x.label));
    add(R"svg(<text transform="translate(14 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        kTop + kHeight / 2, markup(chart_.y.label));
  }

  // A stretch that leaves the plot ends where it crosses the top edge.
  [[nodiscard]] std::string stretch(ChartPoint a, ChartPoint b) const {
    if (a.y > b.y) std::swap(a, b);
    const double from = share(chart_.y, a.y);
    const double to = share(chart_.y, b.y);
    if (from > 1) return {};
    const double end = std::lerp(x_of(a.x), x_of(b.x), to > 1 ? (1 - from) / (to - from) : 1);
    return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x_of(a.x), y_of(a.y), end, y_of(b.y));
  }

  void paint_series(std::size_t index) {
    const ChartSeries& series = chart_.series[index];
    const char* mark = kMarks[index % kMarks.size()];
    std::string line;
    std::string bars;
    for (std::size_t i = 0; i < series.points.size(); ++i) {
      const ChartPoint& point = series.points[i];
      if (i > 0) line += stretch(series.points[i - 1], point);
      if (point.y > chart_.y.high) continue;
      bars += fmt::format("M{:.1f} {:.1f}V{:.1f}M{:.1f} {:.1f}H{:.1f}", x_of(point.x),
                          y_of(point.y_low), y_of(point.y_high), x_of(point.x_low), y_of(point.y),
                          x_of(point.x_high));
    }
    add(R"(<g class="series" fill="{0}" stroke="{0}"><path class="bar" d="{1}"/><path class="line" d="{2}"/>)",
        kColours[index % kColours.size()], bars, line);
    for (const ChartPoint& point : series.points) {
      add(R"(<path d="M{:.1f} {:.1f}{}"><title>{}</title></path>)", x_of(point.x), y_of(point.y),
          point.y > chart_.y.high ? "m0-1l4 8l-4-3l-4 3z" : mark, markup(point.tip));
    }
    const double y = kTop + 8 + kLine * static_cast<double>(index);
    add(R"(<path class="line" d="M{0} {1}h22"/><path d="M{2} {1}{3}"/><text x="{4}" y="{1}" dy="4" stroke="none">{5}</text></g>)",
        kLegend, y, kLegend + 11, mark, kLegend + 28, markup(series.name));
  }

  // They need no legend.
  void paint_dots(const ChartSeries& series) {
    add(R"(<g fill="#07b" fill-opacity=".3">)");
    for (const ChartPoint& point : series.points)
      add(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"/>)", x_of(point.x), y_of(point.y));
    add("</g>");
  }

  void paint_curve(std::size_t index) {
    const ChartSeries& series = chart_.series[index];
    std::string line;
    std::string upper;
    std::string lower;
    for (const ChartPoint& point : series.points) {
      line += fmt::format("{:.1f},{:.1f} ", x_of(point.x), y_of(point.y));
      if (series.points.back().y_low == series.points.back().y_high) continue;
      upper += fmt::format("{:.1f},{:.1f} ", x_of(point.x), y_of(point.y_high));
      lower.insert(0, fmt::format("{:.1f},{:.1f} ", x_of(point.x), y_of(point.y_low)));
    }
    const double y = kTop + 8 + kLine * static_cast<double>(index);
    add(R"(<g class="series" fill="{0}" stroke="{0}"><polygon opacity=".2" stroke="none" points="{1}{2}"/><polyline class="line" points="{3}"/>)",
        kColours[index % kColours.size()], upper, lower, line);
    add(R"(<path class="line" d="M{0} {1}h22"/><text x="{2}" y="{1}" dy="4" stroke="none">{3}</text></g>)",
        kLegend, y, kLegend + 28, markup(series.name));
  }

  void paint_front() {
    std::string stairs;
    for (const ChartPoint& point : chart_.front) {
      if (point.y > chart_.y.high) continue;
      stairs += stairs.empty() ? fmt::format("M{:.1f} {:.1f}", x_of(point.x), y_of(point.y))
                               : fmt::format("H{:.1f}V{:.1f}", x_of(point.x), y_of(point.y));
      add(R"(<circle class="front" cx="{:.1f}" cy="{:.1f}" r="7"/>)", x_of(point.x), y_of(point.y));
    }
    const double y = kTop + 14 + kLine * static_cast<double>(chart_.series.size());
    add(R"(<path class="front" stroke-dasharray="4 3" d="{0}H{1}M{2} {3}h22"/><circle class="front" cx="{4}" cy="{3}" r="7"/><text x="{5}" y="{3}" dy="4">Pareto front</text>)",
        stairs, kLeft + kWidth, kLegend, y, kLegend + 11, kLegend + 28);
  }

  const Chart& chart_;
  std::string svg_;
};

}  // namespace

void fit_axes(Chart& chart) {
  for (const auto& [axis, field] :
       {std::pair(&chart.x, &ChartPoint::x), {&chart.y, &ChartPoint::y}}) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const ChartSeries& series : chart.series) {
      for (const ChartPoint& point : series.points) {
        low = std::min(low, point.*field);
        high = std::max(high, point.*field);
      }
    }
    const double margin = 0.05 * (high - low) + 1e-9 * std::abs(high) + 1e-300;
    axis->low = low - margin;
    axis->high = high + margin;
  }
}

std::string short_number(double value, int digits) {
  return fmt::format("{:g}", parse_number(fmt::format("{:.{}g}", value, digits)).value_or(0));
}

std::string to_svg(const Chart& chart) { return Painter(chart).paint(); }

std::string to_svg(const std::vector<Chart>& charts) {
  if (charts.size() == 1) return to_svg(charts[0]);
  const auto [width, height] = Painter(charts.at(0)).size();
  const std::size_t columns = charts.size() > 3 ? 2 : 1;
  const std::size_t rows = (charts.size() + columns - 1) / columns;
  std::string svg;
  for (std::size_t i = 0; i < charts.size(); ++i) {
    const std::size_t column = i / rows;
    const std::size_t row = i % rows;
    svg += fmt::format(R"(<svg x="{:.0f}" y="{}" width="{:.0f}" height="{}">{}</svg>)",
                       static_cast<double>(column) * width, static_cast<double>(row) * height,
                       width, height, to_svg(charts[i]));
  }
  return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {:.0f} {}">{}</svg>)",
                     static_cast<double>(columns) * width, static_cast<double>(rows) * height, svg);
}

std::string duration_text(double seconds) {
  if (seconds >= 999.5) return fmt::format("{:.0f} s", seconds);
  if (seconds >= 0.9995) return fmt::format("{:.3g} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} µs", seconds * 1e6);
}

}  // namespace randlearn

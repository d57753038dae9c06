#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace bitfold::bench {
namespace {

constexpr int kNameWidth = 46;
constexpr int kNumberWidth = 6;
constexpr int kVerdictWidth = 13;

bool meets(double value, Target target) {
  return target.is_upper ? value <= target.value : value >= target.value;
}

/// Three significant digits, or all before the point.
std::string digits(double value) {
  std::ostringstream text;
  if (std::abs(value) >= 100) {
    text << std::llround(value);
  } else {
    text << std::setprecision(3) << value;
  }
  return text.str();
}

std::string verdict(const Figure& figure) {
  if (!figure.target) return "";
  return (figure.target->is_upper ? " <=" : " >=") + digits(figure.target->value) +
         (meets(figure.value, *figure.target) ? " met" : " MISSED");
}

/// Shares keep room for a target, so that rows with and without one line up.
std::string cell(const Figure& figure, const std::string& number, const std::string& after) {
  const bool has_room = figure.target || figure.name.ends_with('%');
  std::ostringstream text;
  text << ' ' << std::setw(std::max(kNumberWidth, static_cast<int>(figure.name.size()) + 1)) << number
       << std::left << std::setw(has_room ? kVerdictWidth : 0) << after;
  return text.str();
}

void print_line(const std::string& name, const std::string& cells) {
  std::cout << std::left << std::setw(kNameWidth) << name << cells.substr(0, cells.find_last_not_of(' ') + 1)
            << '\n'
            << std::flush;
}

}  // namespace

void Report::note(const std::string& name, const std::string& text) {
  notes_.emplace_back(name, text);
  std::cout << name << ": " << text << '\n';
}

void Report::run(const std::string& name, const std::function<Figures()>& measure) {
  if (!std::regex_search(name, only_)) return;
  Row row{name};
  try {
    row.figures = measure();
  } catch (const std::exception& error) {
    row.error = error.what();
  }
  print(rows_.emplace_back(std::move(row)));
}

void Report::print(const Row& row) {
  std::string headings;
  std::string cells = row.error ? " FAILED: " + *row.error : "";
  for (const Figure& figure : row.figures) {
    headings += cell(figure, figure.name, "");
    cells += cell(figure, digits(figure.value), verdict(figure));
  }
  if (!headings_.starts_with(headings)) {
    headings_ = headings;
    std::cout << '\n';
    print_line("", headings);
  }
  print_line(row.name, cells);
}

void Report::print_summary() const {
  std::size_t target_count = 0;
  std::size_t met_count = 0;
  for (const Row& row : rows_) {
    for (const Figure& figure : row.figures) {
      if (!figure.target) continue;
      ++target_count;
      if (meets(figure.value, *figure.target)) ++met_count;
    }
  }
  std::cout << '\n'
            << rows_.size() << " cases ran and " << failure_count() << " failed; " << met_count << " of "
            << target_count << " targets are met\n";
}

void Report::write_json(const std::filesystem::path& path) const {
  using Json = nlohmann::ordered_json;
  Json json;
  for (const auto& [name, text] : notes_) json[name] = text;
  Json& cases = json["cases"] = Json::object();
  for (const Row& row : rows_) {
    Json& entry = cases[row.name];
    if (row.error) entry["error"] = *row.error;
    for (const Figure& figure : row.figures) {
      entry["figures"][figure.name] = figure.value;
      if (!figure.target) continue;
      entry["targets"][figure.name] = {
          {figure.target->is_upper ? "at_most" : "at_least", figure.target->value},
          {"met", meets(figure.value, *figure.target)}};
    }
  }
  std::ofstream file(path);
  if (!(file << json.dump(2) << '\n' << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

std::size_t Report::failure_count() const {
  return std::ranges::count_if(rows_, [](const Row& row) { return row.error.has_value(); });
}

bool Report::succeeded() const { return !rows_.empty() && failure_count() == 0; }

}  // namespace bitfold::bench

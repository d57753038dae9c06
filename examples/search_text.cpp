// Indexes the lines of a text file by their words, and prints those that have most words of each query.
//
//   search_text FILE "some words" "other words" ...
#include <bitfold/lists.hpp>
#include <cctype>
#include <fstream>
#include <iostream>
#include <map>
#include <set>

namespace {

constexpr std::uint32_t kResults = 5;

/// In lower case. Bytes past ASCII count as letters.
std::set<std::string> words_of(const std::string& text) {
  std::set<std::string> words;
  std::string word;
  for (const unsigned char letter : text + ' ') {
    if (letter >= 0x80 || std::isalnum(letter) != 0) {
      word += static_cast<char>(std::tolower(letter));
    } else if (!word.empty()) {
      words.insert(word);
      word.clear();
    }
  }
  return words;
}

/// So that a file cannot send commands to the terminal.
std::string printable(std::string line) {
  std::erase_if(line, [](unsigned char letter) { return letter != '\t' && std::iscntrl(letter) != 0; });
  return line;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: search_text FILE QUERY...");
  std::ifstream file(argv[1]);
  std::vector<std::string> lines;
  std::map<std::string, std::vector<std::uint32_t>> lines_with;
  for (std::string line; std::getline(file, line); lines.push_back(line)) {
    for (const std::string& word : words_of(line))
      lines_with[word].push_back(static_cast<std::uint32_t>(lines.size()));
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + printable(argv[1]));

  std::map<std::string, std::uint64_t> list_of;
  std::vector<std::uint32_t> ids;
  std::vector<std::uint64_t> offsets{0};
  for (const auto& [word, numbers] : lines_with) {
    list_of[word] = offsets.size() - 1;
    ids.insert(ids.end(), numbers.begin(), numbers.end());
    offsets.push_back(ids.size());
  }
  const bitfold::Buffer frame =
      bitfold::compress_lists({ids.data(), {bitfold::Type::u32, {ids.size()}}},
                              {offsets.data(), {bitfold::Type::u64, {offsets.size()}}});
  const bitfold::Lists lists(
      frame, {bitfold::cuda_unavailable_reason() ? bitfold::Device::cpu : bitfold::Device::cuda});

  const std::vector<std::string> queries(argv + 2, argv + argc);
  std::vector<std::uint64_t> terms;
  std::vector<std::uint64_t> starts{0};
  for (const std::string& query : queries) {
    for (const std::string& word : words_of(query)) {
      if (list_of.contains(word)) terms.push_back(list_of[word]);
    }
    starts.push_back(terms.size());
  }
  std::vector<std::uint32_t> best(queries.size() * kResults);
  std::vector<std::uint32_t> counts(best.size());
  lists.search({terms, starts}, kResults, std::as_writable_bytes(std::span(best)), counts);

  for (std::size_t i = 0; i < best.size(); ++i) {
    if (i > 0 && i % kResults == 0) std::cout << '\n';
    if (counts[i] == 0) continue;
    std::cout << counts[i] << " of " << words_of(queries[i / kResults]).size() << " words in line "
              << best[i] + 1 << ": " << printable(lines[best[i]]) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

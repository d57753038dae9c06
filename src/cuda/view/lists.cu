// The kernels for lists, whose ids have one pipeline.
#include "cuda/view/visit.cuh"

namespace bitfold::cuda {
namespace {

/// lists/search.hpp has the contract.
template <unsigned WarpCount>
struct BlockTeam {
  static constexpr unsigned warp_count = WarpCount, thread_count = WarpCount * kLanes;  // NOLINT(*-naming)
  unsigned warp;
  unsigned thread;

  BITFOLD_DEVICE static void sync() { sync_block(); }
  BITFOLD_DEVICE static bool any(bool mine) { return any_in_block(mine); }
  BITFOLD_DEVICE static bool any_in_warp(bool mine) { return Warp::vote(mine) != 0; }
  BITFOLD_DEVICE static std::uint32_t warp_total(std::uint32_t mine) { return Warp::sum({mine}); }
  BITFOLD_DEVICE static std::uint32_t add(std::uint32_t& word, std::uint32_t amount) {
    return add_atomically(word, amount);
  }
  template <class Word>
  BITFOLD_DEVICE static Word claim(Word& word, Word value) {
    return claim_atomically(word, value);
  }
};

template <class Word>
struct SearchShared {
  ReaderScratch<Word> scratch[kVisitWarps<Word>];
  lists::Board board;
};

template <class Word, Type IdType>
__global__ void __launch_bounds__(kVisitWarps<Word>* kLanes, 2)
    search_lists(const __grid_constant__ SearchArguments arguments) {
  auto& shared = shared_memory<SearchShared<Word>>();
  const BlockTeam<kVisitWarps<Word>> team{Warp::number(), threadIdx.x};
  TileReader<Word, lists::IdStages<IdType>> reader(arguments.index, shared.scratch[team.warp]);
  lists::Searcher(arguments.search, arguments.first_query + blockIdx.x, reader, team, shared.board,
                  arguments.table_bytes)
      .run();
}

template <class Word, Type IdType>
Kernel<SearchArguments> search_kernel_for() {
  return {search_lists<Word, IdType>, kVisitWarps<Word> * kLanes,
          sizeof(SearchShared<Word>) + lists::kSpareBytes};
}

}  // namespace

std::vector<Visitor> list_visitors() {
  std::vector<Visitor> visitors;
  add_presets<lists::IdStages<Type::u32>, lists::Extract, lists::Seek, lists::Meet>(visitors);
  add_presets<lists::IdStages<Type::u64>, lists::Extract, lists::Seek, lists::Meet>(visitors);
  // No other kernel has these tasks.
  for (Visitor& visitor : visitors) visitor.is_preset = false;
  return visitors;
}

Kernel<SearchArguments> search_kernel(Type type) {
  return has_wide_words(type) ? search_kernel_for<std::uint64_t, Type::u64>()
                              : search_kernel_for<std::uint32_t, Type::u32>();
}

}  // namespace bitfold::cuda

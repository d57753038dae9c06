#include "sample.hpp"

namespace bitfold::bench {
namespace {

Shape even_shape(std::size_t rank, std::uint64_t value_count) {
  Shape shape(rank, 1);
  for (std::size_t turn = 0; value_count > 1; ++turn, value_count /= 2) shape[turn % rank] *= 2;
  return shape;
}

}  // namespace

Sample::Sample(const Machine& machine, ArraySpec array_spec, bool unaligned) : spec(std::move(array_spec)) {
  const auto allocate = [&](std::size_t size, std::size_t unaligned_offset) {
    const std::size_t offset = unaligned ? unaligned_offset : 0;
    return Bytes(memory_.emplace_back(machine.allocate(offset + size)).data() + offset, size);
  };
  original = allocate(spec.byte_count(), type_bytes(spec.type));
  decoded = allocate(spec.byte_count(), type_bytes(spec.type));
  // The excess is for peers' worst cases, and for the headers of a batch cut from this array.
  frame = allocate(max_frame_bytes(spec) + spec.byte_count() / 8, 1);
}

Sample Sample::of(const Machine& machine, const std::filesystem::path& fields, const Input& input) {
  const Field field = load_field(fields, input.field, input.mask);
  ArraySpec spec{input.type.value_or(field.spec.type), input.shape};
  if (spec.shape.empty()) {
    spec.shape = even_shape(field.spec.shape.size(), input.array_bytes / type_bytes(spec.type));
  }

  Sample sample(machine, spec, input.unaligned);
  machine.mirror(field, spec, sample.original);
  const Bound::Kind kind = input.bound.kind;
  const bool is_of_range = kind == Bound::Kind::absolute || kind == Bound::Kind::range;
  sample.promise = is_of_range ? Bound::absolute(input.bound.value * field.range) : input.bound;
  sample.options.bound = kind == Bound::Kind::range ? input.bound : sample.promise;
  return sample;
}

Sample Sample::of(const Machine& machine, const Column& column, std::uint64_t array_bytes) {
  Sample sample(machine, {column.type, {array_bytes / type_bytes(column.type)}});
  sample.options.pipeline = column.pipeline;
  const Bytes array = sample.original;
  std::size_t done = std::min(column.bytes.size(), array.size());
  machine.copy(array, std::span(column.bytes).first(done));
  for (; done < array.size(); done *= 2)
    machine.copy(array.subspan(done), array.first(std::min(done, array.size() - done)));
  // This also waits for the copies, so that any stream may read them.
  machine.poison(sample.decoded);
  return sample;
}

}  // namespace bitfold::bench

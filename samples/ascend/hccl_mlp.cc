// A transformer's MLP, y = GELU(x A + a) B + b, split over two ranks. Each has half the columns of A and the
// matching rows of B, and AllReduce adds their results. The ranks are two threads, or the processes of
// `mpirun -n 2 hccl_mlp`.

#include <hccl/hccl.h>
#include <omlite/compiler.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

#include "ascend/support.h"

#ifdef SAMPLE_WITH_MPI
#include <mpi.h>
#endif

namespace {

using omlite::Result;
using omlite::Status;

constexpr int kRanks = 2;
constexpr int64_t kTokens = 16;
constexpr int64_t kWidth = 128;
constexpr int64_t kHidden = 512;
constexpr size_t kBytes = kTokens * kWidth * sizeof(float);

std::vector<float> Noise(size_t count, unsigned seed, float scale) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(-scale, scale)(random);
  return values;
}

/// Loads part `part` of `parts`. Only the first adds b, so that the sum has it once.
Result<uint32_t> LoadPart(sample::Resources& resources, int part, int parts) {
  const int64_t size = kHidden / parts;
  omlite::GraphBuilder g;
  const auto share = [&](const omlite::Shape& shape, unsigned seed, int64_t axis) {
    return g.Slice(g.Constant(shape, Noise(shape[0] * shape[1], seed, 0.15F)), axis, part * size, size);
  };
  const omlite::Symbol x = g.Input("x", {omlite::DataType::kF32, {kTokens, kWidth}});
  const omlite::Symbol hidden =
      g.Gelu(g.MatMul(x, share({kWidth, kHidden}, 1, 1)) + share({1, kHidden}, 2, 1));
  const omlite::Symbol y = g.MatMul(hidden, share({kHidden, kWidth}, 3, 0));
  g.Output("y", part == 0 ? y + g.Constant({kWidth}, Noise(kWidth, 4, 1)) : y);
  OMLITE_ASSIGN(omlite::Graph graph, g.Finish());
  OMLITE_ASSIGN(const auto compiled, omlite::Compile(std::move(graph)));
  OMLITE_ASSIGN(const auto file, compiled.Bytes());
  uint32_t id = 0;
  SAMPLE_CHECK(aclmdlLoadFromMem(file.data(), file.size(), &id));
  resources.AtEnd([id] { aclmdlUnload(id); });
  return id;
}

Status Compare(int rank, const sample::Buffer& split, const sample::Buffer& whole) {
  std::vector<float> got(kTokens * kWidth);
  std::vector<float> wanted(got.size());
  SAMPLE_CHECK(aclrtMemcpy(got.data(), kBytes, split.data, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));
  SAMPLE_CHECK(aclrtMemcpy(wanted.data(), kBytes, whole.data, kBytes, ACL_MEMCPY_DEVICE_TO_HOST));
  float worst = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const float difference = std::abs(got[i] - wanted[i]);
    if (!(difference < 1e-4F))
      return sample::Failure("element " + std::to_string(i) + " differs from the unsplit model's");
    worst = std::max(worst, difference);
  }
  std::printf("rank %d matches the unsplit model to %.1e\n", rank, worst);
  return omlite::Ok();
}

Status RunRank(int rank, const HcclRootInfo& root) {
  sample::Resources resources;
  OMLITE_TRY(resources.SetDevice(rank));
  HcclComm comm = nullptr;
  SAMPLE_CHECK(HcclCommInitRootInfo(kRanks, &root, rank, &comm));
  resources.AtEnd([comm] { HcclCommDestroy(comm); });
  OMLITE_ASSIGN(const uint32_t own_part, LoadPart(resources, rank, kRanks));
  OMLITE_ASSIGN(const uint32_t unsplit, LoadPart(resources, 0, 1));
  OMLITE_ASSIGN(const auto x, resources.DeviceBuffer(kBytes));
  OMLITE_ASSIGN(const auto y, resources.DeviceBuffer(kBytes));
  OMLITE_ASSIGN(const auto wanted, resources.DeviceBuffer(kBytes));
  OMLITE_ASSIGN(aclrtStream stream, resources.Stream());

  if (rank == 0)
    SAMPLE_CHECK(
        aclrtMemcpy(x.data, kBytes, Noise(kTokens * kWidth, 5, 1).data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE));
  SAMPLE_CHECK(HcclBroadcast(x.data, kTokens * kWidth, HCCL_DATA_TYPE_FP32, 0, comm, stream));
  SAMPLE_CHECK(aclmdlExecuteAsync(own_part, x.dataset, y.dataset, stream));
  SAMPLE_CHECK(
      HcclAllReduce(y.data, y.data, kTokens * kWidth, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream));
  SAMPLE_CHECK(aclmdlExecuteAsync(unsplit, x.dataset, wanted.dataset, stream));
  SAMPLE_CHECK(aclrtSynchronizeStream(stream));
  return Compare(rank, y, wanted);
}

Status RunSplitMlp(const sample::Arguments& /*arguments*/) {
  sample::Resources resources;
  OMLITE_TRY(resources.Initialize());
  HcclRootInfo root;
  SAMPLE_CHECK(HcclGetRootInfo(&root));
#ifdef SAMPLE_WITH_MPI
  if (std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(nullptr, nullptr);
    resources.AtEnd(MPI_Finalize);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != kRanks) return sample::Failure("start it with mpirun -n 2");
    MPI_Bcast(&root, sizeof root, MPI_BYTE, 0, MPI_COMM_WORLD);
    return RunRank(rank, root);
  }
#endif
  Status second;
  std::thread other([&] { second = RunRank(1, root); });
  const Status first = RunRank(0, root);
  other.join();
  return first ? second : first;
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({"usage: [mpirun -n 2] hccl_mlp\n", 0, 0, {}, RunSplitMlp}, argc, argv);
}

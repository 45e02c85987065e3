// Uses the templates and the source locations, which compilers could treat
// differently. It runs on the CPU.

#include <tally/Tally.h>

#include <iostream>

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

static_assert(tally::ElementType<__nv_bfloat16> &&
              tally::ElementType<__nv_fp8_e4m3>);
#endif

using namespace tally;

struct Point {
  int tag;
  float x;
};

struct Span {
  float low, high;
  int64_t count;
};

template <typename Action>
static void report(Action action) {
  try {
    action();
  } catch (const Error &error) {
    std::cout << error.what() << '\n';
  }
}

int main() {
  KernelBuilder k("span");
  Expr x = k.row<float>("x");
  // CHECK: user.cpp:[[#@LINE+1]]: 1e+99 does not fit
  report([&] { 1e99 * x; });
  // CHECK: user.cpp:[[#@LINE+1]]: each operand of + must be f32
  report([&] { x + k.index(); });
  // CHECK: user.cpp:[[#@LINE+1]]: kernel 'span' already has
  report([&] { k.row<int>("x"); });

  // The arguments are in the order written, or there is an error.
  // CHECK: {{^first a$|the compiler declares 'a' after 'b'}}
  report([] {
    KernelBuilder order("order");
    order.result("r", order.row<int>("a") - order.row<int>("b"));
    Kernel kernel = order.finish();
    std::cout << "first " << kernel.signature().arguments[0].name << '\n';
  });

  Tuple ends = k.reduce({x, x}, {9, -9}, [](auto a, auto b) {
    return Tuple{minimum(a[0], b[0]), maximum(a[1], b[1])};
  });
  k.result("low", ends[0]);
  k.result("high", ends[1]);
  k.result("count", k.reduce((sqrt(abs(x)) > 1).as<int64_t>(), 0,
                             [](auto a, auto b) { return a + b; }));
  Kernel kernel = k.finish();

  auto cpu = openCpu();
  Point points[] = {{0, 1}, {0, -2}, {0, 5}};
  Span placed{};
  kernel(cpu->stream(), field(points, &Point::x),
         out(&placed, &Span::low, &Span::high, &Span::count));
  Span fetched = kernel.fetch<Span>(cpu->stream(), field(points, &Point::x));
  // CHECK: -2 5 2
  std::cout << placed.low << ' ' << fetched.high << ' ' << fetched.count
            << '\n';

  float row[] = {1, 2};
  std::vector<std::span<float>> list = {row, row};
  // CHECK: 3 2
  std::cout
      << lib::sum(cpu->stream(), row).get<float>() << ' '
      << lib::sum.fetch<std::vector<float>>(cpu->stream(), list, Each()).size()
      << '\n';

#ifdef __CUDACC__
  std::vector<__half> halves = {1.5F, 2.5F};
  // CUDA: 2.5
  std::cout << float(lib::max.fetch<__half>(cpu->stream(), halves)) << '\n';
#endif
}

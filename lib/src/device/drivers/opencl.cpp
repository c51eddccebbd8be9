// OpenCL 1.2, with one in-order queue for each device, and CLBlast.

#include "device/drivers/drivers.hpp"

#include <mercer/detail/require.hpp>

#ifdef MERCER_HAS_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>

#include <algorithm>
#include <array>
#include <set>

namespace mercer::detail {
namespace {

struct OpenCl {
    SharedLibrary library{"libOpenCL.so.1", "install an OpenCL loader and the device's driver"};
    MERCER_IMPORT(platforms, clGetPlatformIDs);
    MERCER_IMPORT(devices, clGetDeviceIDs);
    MERCER_IMPORT(device_info, clGetDeviceInfo);
    MERCER_IMPORT(create_context, clCreateContext);
    MERCER_IMPORT(create_queue, clCreateCommandQueue);
    MERCER_IMPORT(create_buffer, clCreateBuffer);
    MERCER_IMPORT(release_buffer, clReleaseMemObject);
    MERCER_IMPORT(write, clEnqueueWriteBuffer);
    MERCER_IMPORT(read, clEnqueueReadBuffer);
    MERCER_IMPORT(create_program, clCreateProgramWithSource);
    MERCER_IMPORT(build, clBuildProgram);
    MERCER_IMPORT(build_info, clGetProgramBuildInfo);
    MERCER_IMPORT(release_program, clReleaseProgram);
    MERCER_IMPORT(create_kernel, clCreateKernel);
    MERCER_IMPORT(set_argument, clSetKernelArg);
    MERCER_IMPORT(enqueue, clEnqueueNDRangeKernel);
    MERCER_IMPORT(finish, clFinish);
};

struct ClBlast {
    SharedLibrary library{"libclblast.so.1", "matrix products on OpenCL need CLBlast"};
    MERCER_IMPORT(in_float, CLBlastSgemm);
    MERCER_IMPORT(in_double, CLBlastDgemm);
    MERCER_IMPORT(override_parameters, CLBlastOverrideParameters);
};

const ClBlast& clblast() {
    static const ClBlast functions;
    return functions;
}

using TuningParameters = std::vector<std::pair<const char*, std::size_t>>;

/// Before 1.6.3, CLBlast launches its kernel for large products on the wrong grid if GEMMK is 1 and
/// MWG is not NWG, which its tables choose for many cards. Its C interface cannot say what they
/// choose, so these replace them all.
constexpr bool has_sound_tables =
    CLBLAST_VERSION_MAJOR * 10'000 + CLBLAST_VERSION_MINOR * 100 + CLBLAST_VERSION_PATCH >= 10'603;

TuningParameters sound_parameters() {
    return {{"GEMMK", 0}, {"KREG", 1},  {"KWG", 16},  {"KWI", 2},  {"MDIMA", 8}, {"MDIMC", 8},
            {"MWG", 64},  {"NDIMB", 8}, {"NDIMC", 8}, {"NWG", 64}, {"SA", 1},    {"SB", 1},
            {"STRM", 0},  {"STRN", 0},  {"VWM", 4},   {"VWN", 4}};
}

/// A product takes that kernel if its three sizes multiply to the cube of this or more.
constexpr Index least_large_side = 384;

const OpenCl& opencl() {
    static const OpenCl functions;
    return functions;
}

/// Text from a call that takes a size, a place and where to put the size that it needs.
template <typename Query> std::string queried_text(const Query& query) {
    std::size_t size = 0;
    query(0, nullptr, &size);
    std::string text(size + 1, '\0');
    query(size, text.data(), nullptr);
    text.resize(text.find('\0'));
    return text;
}

/// 0 if the device does not have it.
template <typename Number> Index property(cl_device_id device, cl_device_info which) {
    Number value = 0;
    opencl().device_info(device, which, sizeof(value), &value, nullptr);
    return static_cast<Index>(value);
}

class OpenClDevice final : public Device {
public:
    OpenClDevice(DeviceDescription description, cl_platform_id platform, cl_device_id id)
        : Device(std::move(description)), platform_(platform), id_(id) {}

    void write(const DeviceMemory& to, Index offset, const void* from, Index bytes) override {
        check(opencl().write(queue_, buffer(to), CL_TRUE, offset, bytes, from, 0, nullptr, nullptr),
              "clEnqueueWriteBuffer");
    }

    void read(const DeviceMemory& from, void* to, Index bytes) override {
        check(opencl().read(queue_, buffer(from), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
              "clEnqueueReadBuffer");
    }

    void multiply(const DeviceProduct& p) override {
        const std::lock_guard lock(multiplying_);
        if (!trusted_.contains(p.precision)) {
            prepare_products(p.precision);
            trusted_.insert(p.precision);
        }
        call_clblast(p);
    }

    void wait() override { check(opencl().finish(queue_), "clFinish"); }

private:
    void override_parameters(const char* kernel, Precision precision,
                             const TuningParameters& parameters) {
        std::vector<const char*> names;
        std::vector<std::size_t> values;
        for (const auto& [name, value] : parameters) {
            names.push_back(name);
            values.push_back(value);
        }
        const CLBlastPrecision own =
            precision == Precision::f32 ? CLBlastPrecisionSingle : CLBlastPrecisionDouble;
        check(clblast().override_parameters(id_, kernel, own, names.size(), names.data(),
                                            values.data()),
              "CLBlastOverrideParameters");
    }

    void prepare_products(Precision precision) {
        override_parameters("GemmRoutine", precision,
                            {{"XGEMM_MIN_INDIRECT_SIZE", least_large_side}});
        if (!has_sound_tables) {
            override_parameters("Xgemm", precision, sound_parameters());
        }
        if (precision == Precision::f32 ? !multiplies_rightly<float>(precision)
                                        : !multiplies_rightly<double>(precision)) {
            fail<Error>("on the device {}, CLBlast gives a wrong matrix product: upgrade it to "
                        "1.6.3 or later, or use another device",
                        title());
        }
    }

    /// Tries one large product, of aᵢₖ = uᵢ·wₖ and bₖⱼ = vⱼ. They are small whole numbers, so each
    /// entry is exactly uᵢ·vⱼ·Σw.
    template <typename T> bool multiplies_rightly(Precision precision) {
        constexpr Index rows = least_large_side + 130;
        constexpr Index columns = least_large_side + 1;
        constexpr Index depth = least_large_side;
        const auto uploaded = [&](Index height, Index width, const auto& entry) {
            std::vector<T> values(height * width);
            for (Index at = 0; at < std::ssize(values); ++at) {
                values[at] = static_cast<T>(entry(at % height, at / height));
            }
            const Index bytes = std::ssize(values) * Index{sizeof(T)};
            // It is no part of any call's work, so it stays off the account of memory.
            const DeviceMemory memory(take(bytes), [this](void* own) { release(own); });
            upload(memory, 0, values.data(), bytes);
            return DeviceView{memory, 0, height};
        };
        const auto u = [](Index i) { return 1 + i % 31; };
        const auto v = [](Index j) { return 1 + j % 37; };
        const DeviceProduct product{
            .rows = rows,
            .columns = columns,
            .depth = depth,
            .a = uploaded(rows, depth, [&](Index i, Index k) { return u(i) * (1 + k % 3); }),
            .b = uploaded(depth, columns, [&](Index, Index j) { return v(j); }),
            .c = uploaded(rows, columns, [](Index, Index) { return 0; }),
            .precision = precision};
        call_clblast(product);
        std::vector<T> result(rows * columns);
        download(product.c.memory, result.data(), std::ssize(result) * Index{sizeof(T)});
        return std::ranges::all_of(sequence(rows * columns), [&](Index at) {
            return result[at] == static_cast<T>(u(at % rows) * v(at / rows) * 2 * depth);
        });
    }

    void call_clblast(const DeviceProduct& p) {
        const auto form = [](const DeviceView& view) {
            return view.is_transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
        };
        const auto call = [&]<typename T>(auto gemm, T one) {
            return gemm(CLBlastLayoutColMajor, form(p.a), form(p.b), p.rows, p.columns, p.depth,
                        one, buffer(p.a.memory), p.a.first, p.a.stride, buffer(p.b.memory),
                        p.b.first, p.b.stride, p.adds ? one : T(0), buffer(p.c.memory), p.c.first,
                        p.c.stride, &queue_, nullptr);
        };
        const CLBlastStatusCode status = p.precision == Precision::f32
                                             ? call(clblast().in_float, 1.0F)
                                             : call(clblast().in_double, 1.0);
        check(status, "CLBlast's matrix product"); // its codes extend OpenCL's
    }

    static cl_mem buffer(const DeviceMemory& memory) { return static_cast<cl_mem>(memory.get()); }

    /// Drivers may put off an allocation until the buffer is used, so any call can lack memory.
    void check(cl_int status, std::string_view call) const {
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
            refuse_memory();
        }
        if (status != CL_SUCCESS) {
            fail<Error>("on the device {}, {} failed with OpenCL error {}{}", title(), call, status,
                        status == CL_OUT_OF_RESOURCES ? ": it is out of memory or registers" : "");
        }
    }

    void make_context() override {
        const std::array<cl_context_properties, 3> properties = {
            CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform_), 0};
        cl_int status = CL_SUCCESS;
        context_ = opencl().create_context(properties.data(), 1, &id_, nullptr, nullptr, &status);
        check(status, "clCreateContext");
        queue_ = opencl().create_queue(context_, id_, 0, &status);
        check(status, "clCreateCommandQueue");
    }

    void* take(Index bytes) override {
        return opencl().create_buffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    }

    /// The buffer outlasts the commands that are queued for it.
    void release(void* handle) noexcept override {
        opencl().release_buffer(static_cast<cl_mem>(handle));
    }

    void* compile(const std::string& source) override {
        const char* text = source.c_str();
        cl_int status = CL_SUCCESS;
        cl_program program = opencl().create_program(context_, 1, &text, nullptr, &status);
        check(status, "clCreateProgramWithSource");
        // Some drivers print their warnings, and the library prints nothing.
        status = opencl().build(program, 1, &id_, "-w", nullptr, nullptr);
        if (status != CL_SUCCESS) {
            const std::string log =
                queried_text([&](std::size_t size, void* to, std::size_t* needs) {
                    opencl().build_info(program, id_, CL_PROGRAM_BUILD_LOG, size, to, needs);
                });
            opencl().release_program(program);
            fail<Error>("the device {} could not compile the kernel (OpenCL error {}): {}", title(),
                        status, log);
        }
        return program;
    }

    void* find_entry(void* program, const std::string& name) override {
        cl_int status = CL_SUCCESS;
        cl_kernel kernel =
            opencl().create_kernel(static_cast<cl_program>(program), name.c_str(), &status);
        check(status, "clCreateKernel");
        return kernel;
    }

    void enqueue(void* entry, Index across, Index down,
                 const std::vector<Argument>& arguments) override {
        auto* const kernel = static_cast<cl_kernel>(entry);
        for (cl_uint k = 0; k < arguments.size(); ++k) {
            if (const auto* memory = std::get_if<DeviceMemory>(&arguments[k])) {
                cl_mem own = buffer(*memory);
                check(opencl().set_argument(kernel, k, sizeof(cl_mem), &own), "clSetKernelArg");
            } else {
                const auto own = static_cast<cl_int>(std::get<Index>(arguments[k]));
                check(opencl().set_argument(kernel, k, sizeof(own), &own), "clSetKernelArg");
            }
        }
        const std::array<std::size_t, 2> group = {items, 1};
        const std::array grid = {static_cast<std::size_t>(across * items),
                                 static_cast<std::size_t>(down)};
        check(opencl().enqueue(queue_, kernel, 2, nullptr, grid.data(), group.data(), 0, nullptr,
                               nullptr),
              "clEnqueueNDRangeKernel");
    }

    cl_platform_id platform_;
    cl_device_id id_;
    cl_context context_ = nullptr;
    cl_command_queue queue_ = nullptr;
    std::mutex multiplying_;
    std::set<Precision> trusted_; ///< Those in which CLBlast has passed its test.
};

DeviceDescription describe(cl_device_id id) {
    return {.name = {},
            .model = queried_text([&](std::size_t size, void* to, std::size_t* needs) {
                opencl().device_info(id, CL_DEVICE_NAME, size, to, needs);
            }),
            .memory = property<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
            .largest_buffer = property<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            .units = property<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS),
            .is_gpu = (property<cl_device_type>(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0};
}

} // namespace

Devices find_opencl_devices() {
    cl_uint count = 0;
    if (opencl().platforms(0, nullptr, &count) != CL_SUCCESS || count == 0) {
        fail<Error>("no OpenCL driver is installed");
    }
    std::vector<cl_platform_id> platforms(count);
    opencl().platforms(count, platforms.data(), nullptr);

    Devices found;
    bool lacks_double = false;
    for (const bool gpus : {true, false}) {
        for (cl_platform_id platform : platforms) {
            if (opencl().devices(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
                continue;
            }
            std::vector<cl_device_id> ids(count);
            opencl().devices(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr);
            for (cl_device_id id : ids) {
                if (property<cl_device_fp_config>(id, CL_DEVICE_DOUBLE_FP_CONFIG) == 0) {
                    lacks_double = true;
                } else if (DeviceDescription own = describe(id); own.is_gpu == gpus) {
                    own.name = fmt::format("opencl:{}", found.size());
                    found.push_back(std::make_unique<OpenClDevice>(std::move(own), platform, id));
                }
            }
        }
    }
    if (found.empty()) {
        fail<Error>("the OpenCL drivers find no device{}",
                    lacks_double ? " with double precision, in which answers are checked" : "");
    }
    return found;
}

} // namespace mercer::detail

#else

mercer::detail::Devices mercer::detail::find_opencl_devices() {
    fail<Error>("Mercer was built without the headers of OpenCL and CLBlast");
}

#endif

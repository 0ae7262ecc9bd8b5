// A personality routine for C++, on dwarfkit's LSDA reader. It takes the place of libstdc++'s:
//
//     g++ personality.cc throw.cc -Wl,--wrap=__gxx_personality_v0 -ldwarfkit-lowlevel
//
// It leaves out std::rethrow_exception and other languages' exceptions, which pass through with
// their clean-ups run, and it treats a broken exception specification as it does noexcept.
#include <dwarf/lowlevel/lsda.h>

#include <cstdio>
#include <exception>
#include <typeinfo>
#include <unwind.h>

namespace
{

// What `throw` puts before the object (Itanium C++ ABI, EH 2.2.1).
struct cxx_exception {
    const std::type_info *type;
    void *runtime_fields[8];
    void *caught_object; // what __cxa_begin_catch hands to the handler
    _Unwind_Exception header;
};

constexpr uint64_t gnu_cxx_class = 0x474e5543432b2b00; // "GNUCC++\0"

void require(bool condition)
{
    if (!condition)
        std::terminate();
}

// Whether the type at `index` catches the exception, and if so as which object.
bool catches(const dwk_lsda &lsda, uint64_t index, cxx_exception *thrown, void **object)
{
    dwk_lsda_type entry;
    require(dwk_lsda_type_by_index(&lsda, index, &entry, nullptr) == DWK_OK);
    *object = thrown + 1;
    if (entry.pointer.null)
        return true;
    uintptr_t address = entry.pointer.value;
    if (entry.pointer.indirect)
        address = *reinterpret_cast<const uintptr_t *>(address);
    if (thrown->type->__is_pointer_p())
        *object = *static_cast<void **>(*object);
    return reinterpret_cast<const std::type_info *>(address)->__do_catch(thrown->type, object, 1);
}

bool is_allowed(const dwk_lsda &lsda, int64_t filter, cxx_exception *thrown)
{
    dwk_lsda_iter types = dwk_lsda_specification_begin(&lsda, filter);
    uint64_t index;
    void *object;
    while (dwk_lsda_specification_next(&types, &index, nullptr) == DWK_OK) {
        if (catches(lsda, index, thrown, &object))
            return true;
    }
    return false;
}

struct landing {
    uintptr_t pad;  // 0 to pass through the frame
    int64_t filter; // 0 only to clean up
    void *object;
};

// `thrown` is null for an exception that nothing here may catch.
landing choose_landing(_Unwind_Context *context, cxx_exception *thrown)
{
    auto *data = static_cast<const uint8_t *>(_Unwind_GetLanguageSpecificData(context));
    if (!data)
        return {};
    dwk_pointer_bases bases{};
    bases.section = reinterpret_cast<uintptr_t>(data);
    bases.function = _Unwind_GetRegionStart(context);
    bases.address_size = sizeof(void *);
    int interrupted;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

    dwk_lsda lsda;
    dwk_lsda_site site;
    bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    require(dwk_lsda_read({data, DWK_LSDA_UNKNOWN_SIZE}, 0, &bases, big_endian, &lsda, nullptr) ==
            DWK_OK);
    require(dwk_lsda_site_at(&lsda, address - !interrupted, &site, nullptr) == DWK_OK);
    if (!site.has_landing_pad)
        return {};

    bool cleans_up = site.action == 0;
    dwk_lsda_iter actions = dwk_lsda_actions_begin(&lsda, &site);
    dwk_lsda_action action;
    dwk_status status;
    while ((status = dwk_lsda_action_next(&actions, &action, nullptr)) == DWK_OK) {
        void *object;
        if (action.filter == 0)
            cleans_up = true;
        else if (thrown && action.filter < 0)
            require(is_allowed(lsda, action.filter, thrown));
        else if (thrown && catches(lsda, static_cast<uint64_t>(action.filter), thrown, &object))
            return {site.landing_pad, action.filter, object};
    }
    require(status == DWK_END);
    return {cleans_up ? site.landing_pad : 0, 0, nullptr};
}

} // namespace

extern "C" _Unwind_Reason_Code __wrap___gxx_personality_v0(int, _Unwind_Action phase,
                                                           _Unwind_Exception_Class language,
                                                           _Unwind_Exception *exception,
                                                           _Unwind_Context *context)
{
    bool is_cxx = language == gnu_cxx_class && !(phase & _UA_FORCE_UNWIND);
    cxx_exception *thrown = is_cxx ? reinterpret_cast<cxx_exception *>(exception + 1) - 1 : nullptr;
    landing chosen = choose_landing(context, thrown);
    if (phase & _UA_SEARCH_PHASE)
        return chosen.filter != 0 ? _URC_HANDLER_FOUND : _URC_CONTINUE_UNWIND;
    if (chosen.pad == 0)
        return _URC_CONTINUE_UNWIND;

    std::puts(chosen.filter != 0 ? "personality: handler" : "personality: clean-up");
    if (chosen.filter != 0)
        thrown->caught_object = chosen.object;
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(0),
                  reinterpret_cast<uintptr_t>(exception));
    _Unwind_SetGR(context, __builtin_eh_return_data_regno(1),
                  static_cast<uintptr_t>(chosen.filter));
    _Unwind_SetIP(context, chosen.pad);
    return _URC_INSTALL_CONTEXT;
}

# `make fuzz` runs the parsers under libFuzzer, ASan and UBSan for FUZZ_SECONDS, starting from
# tests/fuzz/seeds and the example configurations. A finding is left in $(BUILD)-fuzz.
FUZZ_SECONDS ?= 60

fuzz:
	@scripts/install-packages.sh build fuzz
	@$(SUBMAKE) -s BUILD=$(BUILD)-fuzz CC=clang CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(BUILD)-fuzz/fuzz
	@mkdir -p $(BUILD)-fuzz/corpus
	@for file in configs/*.ini; do \
		{ printf c; grep -v '^[#;]' $$file; } >$(BUILD)-fuzz/corpus/$${file##*/}; done
	$(BUILD)-fuzz/fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -timeout=60 -verbosity=0 \
		-print_final_stats=1 -artifact_prefix=$(BUILD)-fuzz/ $(BUILD)-fuzz/corpus tests/fuzz/seeds

# No parser runs a vector kernel, and instrumenting those takes minutes.
ifneq ($(findstring fuzzer,$(CFLAGS)),)
$(foreach isa,$(ISAS),$(BUILD)/%.$(isa).o): override CFLAGS := -O0
endif

$(BUILD)/fuzz: $(BUILD)/tests/fuzz/fuzz.o $(filter-out $(BUILD)/src/cli/%,$(OBJECTS))
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

.PHONY: fuzz

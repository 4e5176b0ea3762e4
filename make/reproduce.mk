# Reruns the results of the two slide decks into output/; see docs/reproduce.md.
reproduce:
	@scripts/install-packages.sh build test
	@$(SUBMAKE) -s all
	@$(MPI_ENVIRONMENT) $(PYTHON) scripts/reproduce.py mpirun -n $(JOBS) $(BUILD)/mixlab

.PHONY: reproduce

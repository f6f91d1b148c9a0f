# Proofs on real clusters, too heavy for `make test`. docs/clusters.md says what each shows and needs.
REHEARSALS := $(addprefix rehearse-,hosts slurm locked-down sharing)
.PHONY: $(REHEARSALS)

rehearse-hosts: SCRIPT := across_hosts
rehearse-slurm: SCRIPT := under_slurm
rehearse-locked-down: SCRIPT := locked_down
rehearse-sharing: SCRIPT := sharing
$(REHEARSALS): $(VENV)/installed-dev
	rm -rf $(RUNS)/$@
	PYTHONPATH=$(CURDIR)/jobs $(BIN)/python jobs/rehearsals/$(SCRIPT).py $(RUNS)/$@

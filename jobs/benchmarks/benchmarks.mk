# The benchmarks of docs/benchmarks.md. Each takes its data as variables, and resumes under RUNS.
need = $(or $($(1)),$(error set $(1); see docs/benchmarks.md))
JOB := $(BIN)/python jobs/benchmarks
COMMAND = $(BIN)/distbli run data.vectors=$(call need,BENCH) data.gold=$(call need,MUSE) \
	out=$(RUNS)/$@
RUN = $(JOB)/measure.py $(COMMAND)
TABLES = $(JOB)/accuracy_tables.py $(RUNS)/$@
BENCHMARKS := $(addprefix bench-,data unsupervised auto supervised baselines stages orthography \
	five shared all-pairs speed formats paper text parallel bridges weak chaos driver hundred replay \
	glossaries terms export)

.PHONY: $(BENCHMARKS) ranker ranker-large ranker-encoder ranker-links ranker-mixed ranker-weak \
	ranker-bridges
$(BENCHMARKS): $(VENV)/installed-dev

# Needs micromamba. LANGUAGES='de en-large' makes only those.
bench-data:
	$(BIN)/python -m pip install -q wordfreq
	$(JOB)/make_vectors.py $(call need,BENCH) $(LANGUAGES)

bench-unsupervised bench-auto:
	$(RUN) 'pairs=[*-en]' method=$(@:bench-%=%)
	$(TABLES)

# Refits distbli/rank/weights/, and reports with each language left out. FREEDICT is optional.
FIT = $(BIN)/python jobs/tools/ranker/fit.py $(BENCH) $(call need,MUSE) $(call need,MUSE_OPEN) \
	$(RUNS)/ranker-examples
ALIGN = $(BIN)/distbli run data.vectors=$(call need,BENCH) dictionary.max_words=0
LABSE := sentence-transformers/LaBSE
MINILM := sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
ranker: $(VENV)/installed-dev
	rm -rf $(RUNS)/ranker-examples
	$(ALIGN) 'pairs=[*-en,en-*]' out=$(RUNS)/$@
	$(ALIGN) 'pairs=[*-en,en-*]' method=unsupervised method.pivots=false method.anneal.restarts=3 \
		out=$(RUNS)/$@
	$(ALIGN) 'pairs=[*-en]' method=supervised data.seeds=$(call need,MUSE) out=$(RUNS)/$@
	$(FIT) --fit $(RUNS)/$@ $(if $(FREEDICT),--freedict $(FREEDICT))

# The weights for large tables build on those. BENCH needs large/, with English and some others.
LARGE = $(BIN)/distbli run data.vectors=$(call need,BENCH)/large 'pairs=[*-en,en-*]' \
	dictionary.max_words=0
ranker-large: $(VENV)/installed-dev
	$(LARGE) data.max_words=50000,200000 out=$(RUNS)/$@
	$(BIN)/python jobs/tools/ranker/fit.py $(BENCH)/large $(call need,MUSE) $(call need,MUSE_OPEN) \
		$(RUNS)/$@-examples --sets large --fit $(RUNS)/$@

# The encoder's weights build on those, so this follows every `make ranker`.
ENCODER_PAIRS ?= *-en,en-*
ranker-encoder: $(VENV)/installed-dev
	$(BIN)/python -m pip install -q -e '.[encoder]'
	$(ALIGN) 'pairs=[$(ENCODER_PAIRS)]' method.encoder=$(LABSE) out=$(RUNS)/$@
	$(ALIGN) 'pairs=[de-en,en-de,ko-en,en-ko]' method.encoder=$(MINILM) out=$(RUNS)/$@-check
	$(FIT) --sets encoder --fit $(RUNS)/$@ --check $(RUNS)/$@-check --holds-with $(LABSE) $(MINILM)
	$(FIT) --sets encoder_alone --fit $(RUNS)/$@ --check $(RUNS)/$@-check --holds-with $(LABSE)

bench-supervised:
	$(RUN) 'pairs=[*-en]' method=supervised data.seeds=$(MUSE)
	$(TABLES)

BASELINE_PAIRS ?= ca-en,da-en,de-en,el-en,es-en,fi-en
bench-baselines:
	$(RUN) 'pairs=[$(BASELINE_PAIRS)]' method=artetxe2017,riley2018,aldarmaki2018 \
		method.greedy.restarts=2 dictionary.max_words=0
	$(TABLES)

bench-stages bench-orthography:
	$(RUN) experiment=$(@:bench-%=%) dictionary.max_words=0
	$(TABLES)

# The 20 directions among five languages, each aligned directly and through a hub.
FIVE := de es fr it pt
empty :=
comma := ,
FIVE_PAIRS := $(foreach a,$(FIVE),$(addprefix $(a)-,$(filter-out $(a),$(FIVE))))
bench-five:
	$(RUN) 'pairs=[$(subst $(empty) $(empty),$(comma),$(FIVE_PAIRS))]' method=unsupervised \
		method.hub=false,true dictionary.max_words=0
	$(TABLES)

# The space is made from the pairs into English; the other 20 are run for comparison.
bench-shared:
	$(RUN) 'pairs=[*-en,$(subst $(empty) $(empty),$(comma),$(FIVE_PAIRS))]'
	$(JOB)/score_shared_space.py $(RUNS)/$@ $(MUSE) --into en --among $(FIVE)

bench-all-pairs:
	$(RUN) 'pairs=[*-*]'
	$(TABLES)
	$(JOB)/score_lexicon.py $(RUNS)/$@ $(MUSE) --added fi it

bench-export:
	$(JOB)/bench_export.py $(call need,BENCH) $(call need,MUSE)

# VECMAP is a checkout of VecMap, and ONLY names some of the script's benchmarks.
bench-speed:
	$(JOB)/bench_speed.py $(call need,BENCH) $(call need,MUSE) $(RUNS)/$@ \
		$(if $(VECMAP),--vecmap $(VECMAP)) $(if $(TEXT),--text $(TEXT)) --only $(ONLY)

# BENCH needs de-cased, and FREEDICT is what make_freedict_gold.py writes.
GLOSSARIES = $(JOB)/bench_glossaries.py
SHEET_PAIRS := en-de,en-es,en-fi,en-fr,en-pl
bench-glossaries:
	$(BIN)/distbli run out=$(RUNS)/$@ 'pairs=[$(SHEET_PAIRS)]' \
		'data.vectors={$(foreach l,en es fi fr pl,$(l):$(call need,BENCH)/$(l).vec,)de:$(BENCH)/cased/de.vec}'
	$(GLOSSARIES) sheet $(RUNS)/$@ $(SHEET_PAIRS)
	$(GLOSSARIES) forms $(RUNS)/$@ en-fi $(call need,FREEDICT)/en-fi.tsv
	$(GLOSSARIES) forms $(RUNS)/$@ en-de $(FREEDICT)/en-de.tsv

bench-terms:
	$(BIN)/distbli run data.text=$(call need,TICO)/text 'pairs=[en-*]' method=parallel out=$(RUNS)/$@/tico
	$(GLOSSARIES) text $(RUNS)/$@/tico 'en-*' --terms 5000
	$(BIN)/distbli run data.text=$(call need,MEDICAL)/text 'pairs=[en-de]' method=parallel \
		out=$(RUNS)/$@/medical
	$(GLOSSARIES) found $(RUNS)/$@/medical en-de $(MEDICAL)/gold/en-de.tsv.gz --terms 300

bench-formats:
	$(JOB)/bench_formats.py $(call need,BENCH)/large/de.vec --repeats 1

bench-paper:
	$(JOB)/reproduce_paper.py $(call need,PAPER) $(RUNS)/$@

PREPARE_HANSARD = $(JOB)/prepare_hansard.py $(call need,HANSARD) $(call need,MUSE) \
	$(call need,MUSE_OPEN) $(RUNS)/hansard
bench-text:
	$(PREPARE_HANSARD)
	$(JOB)/bench_hansard.py $(RUNS)/hansard $(RUNS)/$@

# PEER is eflomal's command eflomal-align, from an environment of its own. Its links are kept.
bench-parallel:
	$(PREPARE_HANSARD)
	$(JOB)/bench_parallel.py $(RUNS)/$@ --peer '$(PEER)' --peer-links $(RUNS)/eflomal \
		--terms $(call need,SMALL) $(call need,TICO) $(call need,MEDICAL) \
		--words lv-en $(call need,BIBLE)/text $(BIBLE)/gold \
		--words fr-en $(RUNS)/hansard/hansard $(RUNS)/hansard/hansard-gold \
		--tenfold fr-en $(RUNS)/hansard/hansard

# Fits distbli/rank/weights/text.json again, and tests it with each language left out.
ranker-links: $(VENV)/installed-dev
	$(PREPARE_HANSARD)
	PYTHONPATH=jobs/benchmarks $(BIN)/python jobs/tools/ranker/fit_links.py $(RUNS)/hansard \
		$(RUNS)/$@ --fit $(call need,TICO) $(call need,SMALL) $(call need,MEDICAL)

# Fits distbli/rank/weights/mixed.json again. It builds on the weights for vectors and for text.
MIXED = $(BIN)/distbli run method=mixed data.vectors=$(call need,BENCH) dictionary.max_words=0
ranker-mixed: $(VENV)/installed-dev
	$(MIXED) data.text=$(call need,TICO)/text 'pairs=[en-es,en-fr,en-zh]' out=$(RUNS)/$@/tico
	$(MIXED) data.text=$(call need,MEDICAL)/text 'pairs=[en-de]' out=$(RUNS)/$@/medical
	PYTHONPATH=jobs/benchmarks $(BIN)/python jobs/tools/ranker/fit_mixed.py $(call need,MUSE_OPEN) \
		--run $(RUNS)/$@/tico $(TICO)/gold --run $(RUNS)/$@/medical $(MEDICAL)/gold

# Fits distbli/rank/weights/weak.json again. It builds on the weights for vectors and for text.
ranker-weak: $(VENV)/installed-dev
	$(PREPARE_HANSARD)
	PYTHONPATH=jobs/benchmarks $(BIN)/python jobs/tools/ranker/weak_pairs.py $(call need,BENCH)/en.vec \
		$(RUNS)/hansard $(call need,SMALL) $(RUNS)/$@ ace bam crh gug kas ltg szl
	PYTHONPATH=jobs/benchmarks $(BIN)/python jobs/tools/ranker/fit_weak.py $(RUNS)/$@

# Fits distbli/rank/weights/bridges.json again. It builds on the weights for vectors and for text.
LEGS = $(BIN)/distbli run method=parallel dictionary.max_words=0
ranker-bridges: $(VENV)/installed-dev
	$(BIN)/distbli run data.vectors=$(call need,BENCH) out=$(RUNS)/$@/vectors \
		'pairs=[en-de,en-es,en-fi,en-fr,de-es,de-fi,de-fr,es-fi,es-fr,fi-fr]'
	$(LEGS) data.text=$(call need,TICO)/text \
		'pairs=[en-es,en-fr,en-sw,es-fr,es-sw,fr-sw]' out=$(RUNS)/$@/tico
	$(LEGS) data.text=$(call need,SMALL)/text 'pairs=[en-crh,en-gug,crh-gug]' \
		out=$(RUNS)/$@/small
	PYTHONPATH=jobs/benchmarks $(BIN)/python jobs/tools/ranker/fit_bridges.py \
		$(RUNS)/$@/vectors $(call need,MUSE_OPEN) fi \
		--text $(RUNS)/$@/tico $(TICO)/gold --text $(RUNS)/$@/small $(SMALL)/gold

bench-bridges:
	$(JOB)/bench_bridges.py $(call need,SMALL) $(RUNS)/$@ ace bam fur ltg

bench-weak:
	$(JOB)/bench_weak.py $(call need,OROMO) $(call need,BENCH) $(RUNS)/$@

bench-chaos:
	$(BIN)/python jobs/chaos.py

MANY = $(JOB)/make_many.py $(call need,BENCH) $(call need,MUSE)
bench-hundred:
	rm -rf $(RUNS)/$@
	$(MANY) $(RUNS)/$@/data --words 500 --dimensions 32 --gold-pairs 200
	$(JOB)/bench_hundred.py $(RUNS)/$@/data $(RUNS)/$@/out

ON_CLUSTER = PYTHONPATH=jobs $(JOB)
bench-driver:
	rm -rf $(RUNS)/$@
	$(MANY) $(RUNS)/$@/data --words 500 --dimensions 32 --languages 22
	$(ON_CLUSTER)/bench_driver.py data.vectors=$(RUNS)/$@/data/vectors \
		data.gold=$(RUNS)/$@/data/gold out=$(RUNS)/$@/out

LIKE ?= de el en fi fr ko pl sv
bench-replay:
	$(ON_CLUSTER)/replay.py $(call need,BENCH) $(RUNS)/$@ --like $(LIKE) --driver-ms 0 3 6

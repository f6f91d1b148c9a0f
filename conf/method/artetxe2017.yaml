# Artetxe, Labaka and Agirre (2017): self-learning from shared numerals.
name: artetxe2017
start: [numerals]
scaling: centre
refine: forward
map: procrustes
retrieve: dot

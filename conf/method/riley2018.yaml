# Riley and Gildea (2018): artetxe2017 with spelling, in three ways that are each a switch.
defaults:
  - artetxe2017
  - _self_
name: riley2018
letters: true
forward:
  edit_distance: true
identity: true

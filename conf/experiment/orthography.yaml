# The eight variants of Riley and Gildea (2018), from English.
method: riley2018
pairs: [en-de, en-it, en-fi]
sweep:
  method.letters: [false, true]
  method.forward.edit_distance: [false, true]
  method.identity: [false, true]

_target_: trees.ContentTrees
impact: ${impact}
language: en # Any language that has a stop list in spaCy.
stop_list: false # Use spaCy's list for English too, and not our function words.

#!/usr/bin/env bash
# Usage: test_gpu.sh PATH_OF_BITFOLD_TESTS [suite|memcheck|racecheck|initcheck|synccheck]...
# Runs the C++ suite on a real GPU, then part of it under compute-sanitizer's tools; or only the named steps.
# It needs the test binary alone, so that can be built on another machine. Fails if there is no GPU.
set -euo pipefail
tests=$(realpath "$1")
shift
if (($# == 0)); then set -- suite memcheck racecheck initcheck synccheck; fi
export BITFOLD_REQUIRE_GPU=1

# racecheck is very slow, so it gets a few cases: all widths, masks, nulls, runs, and batches of mixed trees.
# The other tools also get those with the most reason to stray.
racecheck_cases=(
  'GroupsStage.PacksAMixOfAllWidths/Gpu'
  'MaskedValues.SeveralMasksAndStraysShareATile/Gpu'
  'MaskedValues.ReturnFromManyPagesThatDifferInCost/Gpu'
  'Plans.OfMixedBatchesGiveTheBytesOfSingleCalls/Gpu'
  'Dictionary.ManyColumnsWithDifferentTreesShareACall/Gpu'
  'Nulls.WhatLiesUnderThemChangesNoByteAndCostsNone/Gpu'
  'RunEnds.CostByTheirNumber/Gpu'
  'Trees.ShareOneCall/Gpu'
  'BareBp32.CarriesDifferencesThroughALongList/Gpu'
  'Queries.RunOnCodesAndRuns/Gpu'
  'IdLists.AreSearchedWhereIdsLieCloseOrFarApart/Gpu'
  'DeviceViewOnGpu.ReadsWhatItsPresetTakes'
  'CApi.MakesASmallerFrameOfTheSameValuesAtTheDenseLevel/Gpu'
  'BareCells.FollowTheRankOrAGivenShape/Gpu'
  'Dense.ShrinksFieldsOfEveryRank/Gpu'
  'Dense.ComesNearTheEntropy*/Gpu'
  'Shapes.ThatAreThinReturnFromTransposedTiles/Gpu'
  'Columns.ExtremeWordsReturnFromRaggedTiles/Gpu'
  'Nulls.ReturnThroughWhatTheChooserPicks/Gpu'
)
memcheck_cases=(
  "${racecheck_cases[@]}"
  'BareCalls.TakeAnyMemoryAtAnyLegalOffset/Gpu'
  'BareFaults.*/Gpu'
  'Dense.CodesEveryWidth/Gpu'
  'EveryStage.DecodesOrRefusesAnyForgedRecord/*_Gpu'
  'Bp32Readers.*Gpu*'
  'RandomAccess.*/Gpu'
  'Queries.RefuseDamageAndSurviveForgery/Gpu'
  'IdLists.SurviveForgery/Gpu'
  'Buffers.MayLieAtAnyLegalOffset/Gpu'
  'Buffers.MayHoldRawTilesAtAnyOffset/Gpu'
  'Buffers.TooSmall*/Gpu'
  'Damage.AForgeryIsRefusedOrGivesTheSameValuesEverywhere/Gpu'
  'Damage.InBatchesSparesTheOtherFramesAndTheDevice/Gpu'
  'Dictionary.DecodesOrRefusesAnyForgery/Gpu'
  'Nulls.ComeWithASliceFromItsFirstBit/Gpu'
  'RunEnds.DecodeOrRefuseAnyForgery/Gpu'
  'Slices.StartAndEndAnywhereInAnyTree/Gpu'
  'Shapes.OfAFewValuesOrAboutOneTileOrPage/Gpu'
  'Shapes.AtRandomWithAnyTypeAndBound/Gpu'
)

sanitize() {
  local tool=$1 pattern
  shift
  for pattern in "$@"; do
    if [[ $("$tests" --gtest_list_tests --gtest_filter="$pattern") != *Gpu* ]]; then
      echo "No test is named $pattern" >&2
      exit 1
    fi
  done
  local IFS=:
  # The library checks every CUDA call itself, and some cases make calls fail.
  compute-sanitizer --tool "$tool" --error-exitcode 1 --report-api-errors no --print-limit 10 \
    "$tests" --gtest_brief=1 --gtest_filter="$*"
}

for step in "$@"; do
  echo "== $step"
  case $step in
    suite) "$tests" --gtest_brief=1 ;;
    memcheck | initcheck | synccheck) sanitize "$step" "${memcheck_cases[@]}" ;;
    racecheck) sanitize racecheck "${racecheck_cases[@]}" ;;
    *) echo "There is no step named $step" >&2 && exit 2 ;;
  esac
done

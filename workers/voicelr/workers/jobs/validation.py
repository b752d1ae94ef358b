"""The validation job: test a recipe, report, keep the records, and activate what is good enough."""

import msgspec

from voicelr.api.v1 import validation_pb2 as pb
from voicelr.api.v1.system_pb2 import System
from voicelr.core.features.table import Measurements
from voicelr.core.recipe import Recipe, parse_recipe
from voicelr.core.report.validation import ConditionPair, ValidationReport
from voicelr.workers.calibrations import alias_of
from voicelr.workers.catalogue import Catalogue
from voicelr.workers.jobs.design import Design, design_of
from voicelr.workers.jobs.matching import check_audio
from voicelr.workers.jobs.run import Run
from voicelr.workers.jobs.testing import Results, put_to_test
from voicelr.workers.jobs.trials import check_size
from voicelr.workers.messages import measures_message
from voicelr.workers.records import id_of
from voicelr.workers.steps.step import fingerprint
from voicelr.workers.steps.survey import rows_of
from voicelr.workers.steps.validation_files import WriteValidation


def accept(request: pb.CreateValidationRequest, catalogue: Catalogue) -> None:
    """Refuse a faulty request before any long work, and pin the versions of its corpora."""
    recipe = parse_recipe(request.recipe, request.model_sha256)
    if request.alias:
        alias_of(request.alias)
    for manifest in (request.population, request.known, request.questioned, request.corpus):
        catalogue.corpora.pin(manifest)
    design = design_of(request, catalogue.corpora)
    check_size(design)
    check_audio(recipe, [*design.population, *design.known, *design.questioned])


def validate(run: Run, request: pb.CreateValidationRequest) -> pb.Validation:
    recipe, design = parse_recipe(request.recipe, request.model_sha256), design_of(request, run.catalogue.corpora)
    recipe = _settled(run, recipe, design)
    return publish(run, recipe, design, put_to_test(run, recipe, design), request.alias)


def publish(run: Run, recipe: Recipe, design: Design, results: Results, alias: str) -> pb.Validation:
    """Write a test's report and records. With an alias, activate each calibration that has no shortfall."""
    catalogue, hold = run.catalogue, run.workspace.hold
    report = _report(recipe, design, results, alias)
    files = run.get(WriteValidation(hold(report), hold(results.table)))
    system = System(
        recipe=report.recipe,
        description=recipe.description,
        population_recordings=report.population_recordings,
        population_speakers=report.population_speakers,
    )
    catalogue.systems.create(id_of(results.system, "systems"), system)
    calibrations = [catalogue.calibrations.describe(pair.calibrated) for pair in results.pairs]
    identifier = fingerprint(files, [calibration.name for calibration in calibrations])
    for calibration in calibrations:
        calibration.validation = f"validations/{identifier}"
    validation = pb.Validation(
        system=results.system,
        measures=measures_message(results.measures),
        calibrations=map(catalogue.calibrations.add, calibrations),
        unscored_trials=len(results.table.reasons),
        same_session_pairs=results.table.same_session_pairs,
        skipped=[pb.Skipped(recording=each.recording, reason=each.reason) for each in report.skipped],
        warnings=report.warnings,
        files=files,
    )
    validation = catalogue.validations.create(identifier, validation)
    for calibration in validation.calibrations:
        if alias and not calibration.shortfall:
            # Under the job's name, so that running the job again does not undo a roll-back.
            catalogue.calibrations.activate(calibration.name, alias, run.name + calibration.name)
            calibration.active_under.append(alias_of(alias))
    return validation


def _settled(run: Run, recipe: Recipe, design: Design) -> Recipe:
    """A recipe for tables that names no columns takes them from the population, once and for all."""
    source, parts = design.population[0].sources[0], dict(recipe.parts)
    for name, part in parts.items():
        if source.table and isinstance(part.front_end, Measurements):
            parts[name] = msgspec.structs.replace(
                part, front_end=part.front_end.settled(rows_of(run.workspace, source))
            )
    return msgspec.structs.replace(recipe, parts=parts)


def _report(recipe: Recipe, design: Design, results: Results, alias: str) -> ValidationReport:
    table = results.table
    conditions = [
        ConditionPair(
            known=calibrated.known.condition,
            questioned=calibrated.questioned.condition,
            band=calibrated.scorer.band or "none",
            coverage=f"Known: {calibrated.known.describe()}. Questioned: {calibrated.questioned.describe()}.",
            calibrator=calibrated.calibrator,
            trials=evidence.trials,
            ratios=evidence.ratios,
            measures=evidence.measures,
            known_recording=table.known[rows],
            questioned_recording=table.questioned[rows],
            not_activated=calibrated.shortfall or ("" if alias else "No name was given to activate it under."),
        )
        for calibrated, evidence, rows in results.pairs
    ]
    notes = [*design.notes, *results.notes]
    if table.same_session_pairs:
        notes.append(f"{table.same_session_pairs:,} same-speaker pairs were left out for sharing a session.")
    warnings = [design.objection, *design.warnings, *results.warnings]
    if table.reasons:
        warnings.append(f"{len(table.reasons):,} trials have no likelihood ratio. trials.csv gives each one's reason.")
    within = f" Only recordings with the same {' and '.join(design.within)} were paired." if design.within else ""
    return ValidationReport(
        title=recipe.description or "A recipe without a description",
        recipe=msgspec.json.format(msgspec.json.encode(recipe)).decode(),
        parts=tuple(recipe.parts),
        population=design.relevant or "All the population's recordings",
        population_speakers=len({member.speaker for member in design.population}),
        population_recordings=len(design.population),
        protocol=f"Cross-validation: each trial was calibrated and bounded without either of its speakers.{within}",
        measures=results.measures,
        conditions=tuple(conditions),
        speakers=results.speakers,
        recordings=tuple(member.name for member in (*design.known, *design.questioned)),
        notes=tuple(dict.fromkeys(notes)),
        warnings=tuple(filter(None, dict.fromkeys(warnings))),
        skipped=tuple(dict.fromkeys(results.skipped)),
    )

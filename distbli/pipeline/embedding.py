"""Train the vectors of every language: one unit for each step, with a checkpoint after each."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from distbli.core.errors import ConfigError, InputError, UnitError
from distbli.execution import running
from distbli.execution.pool import Pool, Shared, in_flight
from distbli.formats.tables.writers import write_vectors
from distbli.formats.text.corpora import TextFiles
from distbli.pipeline.inputs import find_texts
from distbli.pipeline.listener import Listener
from distbli.pipeline.text_configs import EmbedConfig
from distbli.pipeline.texts import Reading, Text
from distbli.pipeline.versions import unit_key
from distbli.store.embeddings import Checkpoint, Trained, VectorsFolder
from distbli.text.corpus import EncodedCorpus
from distbli.text.skipgram import Training, count_steps, require_gensim, train_step, vocabulary


@dataclass(frozen=True)
class Embedded:
    """How one language ended."""

    language: str
    file: str
    trained: Trained | None = None
    error: str | None = None


def embed_all(config: EmbedConfig, listener: Listener) -> list[Embedded]:
    """Train each language that is not up to date, and return how each one ended.

    One language's error never stops the others. With nothing to train, Ray is not started.
    """
    trainer = _Trainer(config, listener)
    done = [trainer.finished(text) for text in trainer.texts]
    results = list(filter(None, done))
    if waiting := [text for text, found in zip(trainer.texts, done, strict=True) if not found]:
        require_gensim()
        work = partial(trainer.train_all, waiting)
        results += running.run(config.ray, work, is_single=len(waiting) == 1)
    return sorted(results, key=lambda result: result.language)


class _Trainer:
    def __init__(self, config: EmbedConfig, listener: Listener) -> None:
        self._config, self._listener = config, listener
        self._folder = VectorsFolder(config.out)
        reading = Reading(config.tokens, config.data.lowercase, config.data.encoding)
        self.texts = [
            Text(language, files, files.stamp(), reading)
            for language, files in _chosen_languages(config).items()
        ]

    def _key(self, *text: object) -> str:
        return unit_key("embed", train_step.__name__, self._config.embed, self._config.seed, text)

    def finished(self, text: Text) -> Embedded | None:
        trained = self._folder.trained(text.language)
        if trained is None or trained.files_key != self._key(text):
            return None
        return Embedded(text.language, self._folder.file(text.language), trained)

    async def train_all(self, texts: list[Text], pool: Pool) -> list[Embedded]:
        """As many at a time as have cores, which also bounds the texts in the driver's memory."""
        each, threads = (self._embed(text, pool) for text in texts), self._config.threads
        return [done async for done in in_flight(each, lambda _: max(pool.workers // threads, 1))]

    async def _embed(self, text: Text, pool: Pool) -> Embedded:
        folder, language = self._folder, text.language
        result = Embedded(language, folder.file(language))
        try:
            corpus = await asyncio.to_thread(text.read)
            key = await asyncio.to_thread(self._key, corpus.words, corpus.ids, corpus.line_offsets)
            trained = await asyncio.to_thread(folder.trained, language)
            if trained is None or trained.content_key != key:
                trained = await self._train(corpus, key, pool)
        except (InputError, UnitError, ConfigError) as error:
            return replace(result, error=str(error))
        trained = replace(trained, files_key=self._key(text))
        await asyncio.to_thread(folder.mark_trained, language, trained)
        return replace(result, trained=trained)

    async def _train(self, corpus: EncodedCorpus, key: str, pool: Pool) -> Trained:
        config, folder, language = self._config, self._folder, corpus.language
        words, steps = vocabulary(corpus, config.embed), count_steps(corpus, config.embed)
        arguments = (Shared(key, lambda: corpus), config.embed, config.seed, config.threads)
        last = await asyncio.to_thread(folder.checkpoint, language, key, Training)
        self._listener.training(language, last.training.steps_done if last else 0, steps)
        while last is None or last.training.steps_done < steps:
            before, seconds = (last.training, last.seconds) if last else (None, 0.0)
            training, timing = await pool.call("embed", train_step, (*arguments, before))
            last = Checkpoint(key, seconds + timing.seconds, training)
            await asyncio.to_thread(folder.write_checkpoint, language, last)
            self._listener.training(language, training.steps_done, steps)
        await asyncio.to_thread(write_vectors, folder.file(language), words, last.training.vectors)
        return Trained("", key, len(corpus.ids), len(words), last.seconds)


def _chosen_languages(config: EmbedConfig) -> dict[str, TextFiles]:
    found = find_texts(config.data.given, config.out, encoding=config.data.encoding)
    if unknown := [name for name in config.languages if name not in found and name != "*"]:
        raise ConfigError(f"languages: no text of {unknown[0]!r}; found {', '.join(found)}")
    return {name: found[name] for name in found if {name, "*"} & set(config.languages)}

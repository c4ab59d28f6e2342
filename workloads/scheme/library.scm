;;; The standard library, written in Scheme. Programs cannot see the names that begin with %.
;;;
;;; Traversals of unbounded structures belong here and not in C: they then poll for safepoints, need no
;;; explicit roots, and are safe against deep recursion and data races.

;;; Syntax

(define-syntax let
  (syntax-rules ()
    ((_ ((name value) ...) first . rest) ((lambda (name ...) first . rest) value ...))
    ((_ loop ((name value) ...) first . rest)
     ((letrec ((loop (lambda (name ...) first . rest))) loop) value ...))))

(define-syntax let*
  (syntax-rules ()
    ((_ () first . rest) (let () first . rest))
    ((_ ((name value) . bindings) first . rest) (let ((name value)) (let* bindings first . rest)))))

(define-syntax letrec
  (syntax-rules ()
    ((_ ((name value) ...) first . rest) (let () (define name value) ... (let () first . rest)))))

(define-syntax letrec* (syntax-rules () ((_ . parts) (letrec . parts))))
(define-syntax when (syntax-rules () ((_ test first . rest) (if test (begin first . rest)))))
(define-syntax unless (syntax-rules () ((_ test first . rest) (if (not test) (begin first . rest)))))

(define-syntax and
  (syntax-rules ()
    ((_) #t)
    ((_ test) test)
    ((_ test . rest) (if test (and . rest) #f))))

(define-syntax or
  (syntax-rules ()
    ((_) #f)
    ((_ test) test)
    ((_ test . rest) (let ((value test)) (if value value (or . rest))))))

(define-syntax cond
  (syntax-rules (else =>)
    ((_) (if #f #f))
    ((_ (else first . rest)) (begin first . rest))
    ((_ (test => receiver) . clauses) (let ((value test)) (if value (receiver value) (cond . clauses))))
    ((_ (test) . clauses) (or test (cond . clauses)))
    ((_ (test . body) . clauses) (if test (begin . body) (cond . clauses)))))

(define-syntax case
  (syntax-rules (else)
    ((_ key ((datum ...) first . rest) ... (else . body))
     (let ((value key)) (cond ((or (eqv? value 'datum) ...) first . rest) ... (else . body))))
    ((_ key ((datum ...) first . rest) ...) (case key ((datum ...) first . rest) ... (else (if #f #f))))))

(define-syntax do
  (syntax-rules ()
    ((_ ((name start step ...) ...) (test result ...) body ...)
     (let loop ((name start) ...)
       (if test
           (%last (if #f #f) result ...)
           (begin body ... (loop (%last name step ...) ...)))))))

(define-syntax %last
  (syntax-rules ()
    ((_ default) default)
    ((_ default . forms) (begin . forms))))

(define-syntax quasiquote
  (syntax-rules (unquote unquote-splicing)
    ((_ ,value) value)
    ((_ (,@items . rest)) (append items `rest))
    ((_ (first . rest)) (cons `first `rest))
    ((_ datum) 'datum)))

;;; Records

(define-syntax define-record-type
  (syntax-rules ()
    ((_ type (constructor argument ...) predicate (field . procedures) ...)
     (begin
       (define layout '(type field ...))
       (define constructor (let ((field #f) ...) (lambda (argument ...) (%record layout field ...))))
       (define (predicate value) (%instance? value layout))
       (%define-field layout field . procedures) ...))))

(define-syntax %define-field
  (syntax-rules ()
    ((_ layout field get) (define get (%getter layout 'field)))
    ((_ layout field get set) (begin (%define-field layout field get) (define set (%setter layout 'field))))))

(define (%position layout field) (- (length layout) (length (memq field (cdr layout)))))
(define (%not-instance layout value) (%unexpected (%text "a record of the type " (car layout)) value))

(define (%getter layout field)
  (let ((index (%position layout field)))
    (lambda (record)
      (if (%instance? record layout) (%record-ref record index) (%not-instance layout record)))))

(define (%setter layout field)
  (let ((index (%position layout field)))
    (lambda (record value)
      (if (%instance? record layout) (%record-set! record index value) (%not-instance layout record)))))

;;; Numbers

(define (number? x) (or (exact? x) (inexact? x)))
(define (integer? x) (or (exact? x) (and (inexact? x) (= x (floor x)))))
(define (boolean? x) (or (not x) (eq? x #t)))
(define (zero? x) (= x 0))
(define (positive? x) (> x 0))
(define (negative? x) (< x 0))
(define (even? n) (= (remainder n 2) 0))
(define (odd? n) (not (even? n)))
(define (abs x) (if (< x 0) (- x) x))
(define (square x) (* x x))
(define (min x . rest) (fold (lambda (a b) (if (< a b) a b)) x rest))
(define (max x . rest) (fold (lambda (a b) (if (> a b) a b)) x rest))
(define (gcd a b) (if (= b 0) (abs a) (gcd b (remainder a b))))
(define (inexact x) (* x 1.0))
(define exact->inexact inexact)
(define inexact->exact exact)
(define (number->string x) (if (number? x) (%text x) (%unexpected "a number" x)))

(define (expt base power)
  (cond ((or (inexact? power) (< power 0)) (%power base power))
        ((= power 0) 1)
        ((odd? power) (* base (expt base (- power 1))))
        (else (square (expt base (quotient power 2))))))

;; Park and Miller's generator.
(define %modulus 2147483647)
(define %state (+ 1 (modulo (%seed) (- %modulus 1))))

(define (random limit)
  (unless (< 0 limit %modulus) (%unexpected "a limit from 1 to 2147483646" limit))
  (set! %state (remainder (* %state 48271) %modulus))
  (remainder %state limit))

;;; Lists

(define (list . items) items)
(define (caar x) (car (car x)))
(define (cadr x) (car (cdr x)))
(define (cdar x) (cdr (car x)))
(define (cddr x) (cdr (cdr x)))
(define (caddr x) (car (cddr x)))
(define (cdddr x) (cdr (cddr x)))
(define (cadddr x) (car (cdddr x)))
(define (list-tail items n) (if (= n 0) items (list-tail (cdr items) (- n 1))))
(define (list-ref items n) (car (list-tail items n)))

(define (list? x)
  (let race ((slow x) (fast x))
    (cond ((not (pair? fast)) (null? fast))
          ((not (pair? (cdr fast))) (null? (cdr fast)))
          (else (and (not (eq? (cdr slow) (cddr fast))) (race (cdr slow) (cddr fast)))))))

(define (fold combine result items)
  (if (null? items) result (fold combine (combine (car items) result) (cdr items))))

(define (length items)
  (let count ((items items) (n 0))
    (if (null? items) n (count (cdr items) (+ n 1)))))

(define (%reverse-onto items tail)
  (if (null? items) tail (%reverse-onto (cdr items) (cons (car items) tail))))

(define (reverse items) (%reverse-onto items '()))
(define (fold-right combine result items) (fold combine result (reverse items)))
(define (filter keep? items) (reverse (fold (lambda (x kept) (if (keep? x) (cons x kept) kept)) '() items)))

(define (append . lists)
  (cond ((null? lists) '())
        ((null? (cdr lists)) (car lists))
        (else (%reverse-onto (reverse (car lists)) (%apply-to append (cdr lists))))))

(define (iota n . start)
  (do ((i (- n 1) (- i 1)) (items '() (cons (if (null? start) i (+ i (car start))) items)))
      ((< i 0) items)))

(define (%apply-to procedure arguments) (%apply procedure arguments))

(define (apply procedure first . rest)
  (let ((backwards (reverse (cons first rest))))
    (%apply-to procedure (%reverse-onto (cdr backwards) (car backwards)))))

(define (%map procedure items)
  (let collect ((items items) (results '()))
    (if (null? items) (reverse results) (collect (cdr items) (cons (procedure (car items)) results)))))

(define (%rows lists)
  (let collect ((lists lists) (rows '()))
    (if (memq '() lists) (reverse rows) (collect (%map cdr lists) (cons (%map car lists) rows)))))

(define (map procedure items . more)
  (if (null? more)
      (%map procedure items)
      (%map (lambda (row) (%apply-to procedure row)) (%rows (cons items more)))))

(define (for-each procedure items . more)
  (if (null? more)
      (do ((items items (cdr items))) ((null? items)) (procedure (car items)))
      (for-each (lambda (row) (%apply-to procedure row)) (%rows (cons items more)))))

(define (equal? a b)
  (cond ((eqv? a b) #t)
        ((pair? a) (and (pair? b) (equal? (car a) (car b)) (equal? (cdr a) (cdr b))))
        ((string? a) (and (string? b) (string=? a b)))
        ((vector? a) (and (vector? b) (equal? (vector->list a) (vector->list b))))
        (else #f)))

(define (%member same? x items)
  (cond ((null? items) #f)
        ((same? x (car items)) items)
        (else (%member same? x (cdr items)))))

(define (%assoc same? key pairs)
  (cond ((null? pairs) #f)
        ((same? key (car (car pairs))) (car pairs))
        (else (%assoc same? key (cdr pairs)))))

(define (memq x items) (%member eq? x items))
(define (member x items) (%member equal? x items))
(define (assq key pairs) (%assoc eq? key pairs))
(define (assoc key pairs) (%assoc equal? key pairs))
(define memv memq)
(define assv assq)

;; A stable merge sort.
(define (sort items less?)
  (define (merge a b merged)
    (cond ((null? a) (%reverse-onto merged b))
          ((null? b) (%reverse-onto merged a))
          ((less? (car b) (car a)) (merge a (cdr b) (cons (car b) merged)))
          (else (merge (cdr a) b (cons (car a) merged)))))
  (let first ((n (length items)) (items items))
    (cond ((= n 0) '())
          ((= n 1) (list (car items)))
          (else (let ((half (quotient n 2)))
                  (merge (first half items) (first (- n half) (list-tail items half)) '()))))))

;;; Vectors, strings and characters

(define (%elements size ref from)
  (do ((i (- (size from) 1) (- i 1)) (items '() (cons (ref from i) items)))
      ((< i 0) items)))

(define (vector->list v) (%elements vector-length vector-ref v))
(define (string->list s) (%elements string-length string-ref s))
(define (list->string characters) (%apply-to string characters))
(define (vector-map procedure v) (list->vector (%map procedure (vector->list v))))
(define (char=? a b) (= (char->integer a) (char->integer b)))
(define (char<? a b) (< (char->integer a) (char->integer b)))
(define (newline) (display "\n"))

(define (list->vector items)
  (do ((v (make-vector (length items))) (i 0 (+ i 1)) (items items (cdr items)))
      ((null? items) v)
    (vector-set! v i (car items))))

(define (vector-for-each procedure v)
  (do ((i 0 (+ i 1))) ((= i (vector-length v))) (procedure (vector-ref v i))))

(define (vector-fill! v x)
  (do ((i 0 (+ i 1))) ((= i (vector-length v))) (vector-set! v i x)))

;; A single write, so that the output of concurrent threads does not interleave.
(define (print . items) (display (%text (%apply-to %text items) "\n")))

;;; Hash tables
;;;
;;; A bucket is a list of entries. In a weak table each is an ephemeron, cleared when its key is unreachable,
;;; even if the value refers to the key. A cleared entry stays until the table is next rehashed.

(define-record-type hash-table (%table weak? buckets entries) hash-table?
  (weak? %weak?)
  (buckets %buckets %set-buckets!)
  (entries %entries %set-entries!))

(define (make-hash-table) (%table #f (make-vector 8 '()) 0))
(define (make-weak-hash-table) (%table #t (make-vector 8 '()) 0))

;; The depth limit bounds the hashing time, and terminates on a circular key.
(define (%equal-hash x depth)
  (cond ((= depth 0) 0)
        ((pair? x)
         (bitwise-and (+ (* 31 (%equal-hash (car x) (- depth 1))) (* 961 (%equal-hash (cdr x) (- depth 1))) 1)
                      4294967295))
        ((vector? x) (%equal-hash (vector->list x) depth))
        (else (%hash x))))

(define (%bucket table buckets key)
  (remainder (if (%weak? table) (%hash key 'identity) (%equal-hash key 8)) (vector-length buckets)))

(define (%key entry) (if (pair? entry) (car entry) (ephemeron-key entry)))
(define (%value entry) (if (pair? entry) (cdr entry) (ephemeron-value entry)))

;; The part of the key's bucket that begins with its entry, or #f.
(define (%find table key)
  (let ((buckets (%buckets table)))
    (let search ((chain (vector-ref buckets (%bucket table buckets key))))
      (cond ((null? chain) #f)
            ((if (pair? (car chain))
                 (equal? key (car (car chain)))
                 (and key (eq? key (ephemeron-key (car chain)))))
             chain)
            (else (search (cdr chain)))))))

;; The key is loaded before the entry is used, so the ephemeron cannot be cleared in between.
(define (%fold-entries table combine result)
  (vector-for-each
   (lambda (chain)
     (do ((chain chain (cdr chain))) ((null? chain))
       (let ((key (%key (car chain))))
         (when (or key (pair? (car chain))) (set! result (combine key (car chain) result))))))
   (%buckets table))
  result)

(define (%link! table buckets key entry)
  (let ((index (%bucket table buckets key)))
    (vector-set! buckets index (cons entry (vector-ref buckets index)))))

(define (%rebuild! table)
  (let ((buckets (make-vector (+ 7 (* 2 (hash-table-count table))) '())))
    (%set-entries! table (%fold-entries table (lambda (key entry n) (%link! table buckets key entry) (+ n 1)) 0))
    (%set-buckets! table buckets)))

(define (hash-table-set! table key value)
  (let ((entry (if (%weak? table) (make-ephemeron key value) (cons key value)))
        (found (%find table key)))
    (cond (found (set-car! found entry))
          (else (when (>= (%entries table) (vector-length (%buckets table))) (%rebuild! table))
                (%link! table (%buckets table) key entry)
                (%set-entries! table (+ (%entries table) 1))))))

(define (hash-table-delete! table key)
  (let ((found (%find table key)) (buckets (%buckets table)))
    (when found
      (let ((index (%bucket table buckets key)))
        (vector-set! buckets index (filter (lambda (x) (not (eq? x (car found)))) (vector-ref buckets index)))
        (%set-entries! table (- (%entries table) 1))))))

(define (hash-table-ref/default table key default)
  (let ((found (%find table key)))
    (if found (%value (car found)) default)))

(define (hash-table-ref table key . otherwise)
  (let ((found (%find table key)))
    (cond (found (%value (car found)))
          ((null? otherwise) (%error "no such key:" key))
          (else ((car otherwise))))))

(define (hash-table-update!/default table key change default)
  (hash-table-set! table key (change (hash-table-ref/default table key default))))

(define (hash-table-contains? table key) (and (%find table key) #t))
(define (hash-table-keys table) (%fold-entries table (lambda (key entry keys) (cons key keys)) '()))

(define (hash-table->alist table)
  (%fold-entries table (lambda (key entry pairs) (cons (cons key (%value entry)) pairs)) '()))

(define (hash-table-count table)
  (if (%weak? table) (%fold-entries table (lambda (key entry n) (+ n 1)) 0) (%entries table)))

;;; Threads
;;;
;;; A cell is a box that holds #f, or a list of one value.

(define (%put! cell value)
  (if (box-cas! cell #f (list value))
      (%wake)
      (let ((held (unbox cell)))
        (when held (%await cell held))
        (%put! cell value))))

(define (%wait-for cell)
  (or (unbox cell) (begin (%await cell #f) (%wait-for cell))))

(define (%take! cell)
  (let ((held (%wait-for cell)))
    (if (box-cas! cell held #f) (begin (%wake) (car held)) (%take! cell))))

(define-record-type thread (%thread result) thread? (result %result))
(define-record-type mutex (%mutex cell) mutex? (cell %mutex-cell))
(define-record-type channel (%channel cell) channel? (cell %channel-cell))

(define (spawn thunk)
  (let ((result (box #f)))
    (%spawn (lambda () (%put! result (thunk))))
    (%thread result)))

(define (join thread) (car (%wait-for (%result thread))))

(define (make-mutex) (%mutex (box #f)))

(define (with-mutex mutex thunk)
  (%put! (%mutex-cell mutex) #t)
  (let ((result (thunk)))
    (%take! (%mutex-cell mutex))
    result))

(define (make-channel) (%channel (box #f)))
(define (channel-put! channel value) (%put! (%channel-cell channel) value))
(define (channel-take! channel) (%take! (%channel-cell channel)))
